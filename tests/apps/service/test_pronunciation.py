import json

import jsonschema
from made_up_results import pronounced_result
from media_files import sound_file, voice
from recordings import RATE
from servers import threaded_server

from fluentia.scoring.assessment import Assessment


def test_an_upload_a_stream_and_the_schema_carry_pronunciation_and_repairs(scorer, monkeypatch):
    made_up = json.loads(json.dumps(pronounced_result()))
    monkeypatch.setattr(type(scorer), "score", lambda *_, **__: Assessment.from_dict(made_up))
    with threaded_server(scorer) as client:
        document = client.get("/openapi.json").json()
        uploaded = client.score(sound_file(voice(name="two_words"))).json()
        with client.talk({"sample_rate": RATE}, bytes(RATE), {"type": "end"}) as talk:
            streamed = talk.outcome()["result"]
    schema = {"$ref": "#/components/schemas/Assessment", "components": document["components"]}
    validator = jsonschema.Draft202012Validator(schema)
    for result in (uploaded, streamed):
        validator.validate(result)
        assert (result["pronunciation"], result["repairs"]) == (made_up["pronunciation"], made_up["repairs"])
    uploaded["pronunciation"]["words"][0]["phones"][0]["score"] = "high"
    assert not validator.is_valid(uploaded)
    assert not validator.is_valid(streamed | {"repairs": [{"kind": "cough", "start_s": 0, "end_s": 1}]})
