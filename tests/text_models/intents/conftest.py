import pytest
from recordings import CHECKOUT

from fluentia.apps.cli import main
from fluentia.text_models.intents import IntentModel


@pytest.fixture(scope="session")
def dialogue():
    return CHECKOUT / "examples" / "dialogue"


@pytest.fixture(scope="session")
def restaurant_folder(dialogue, tmp_path_factory):
    """The worked exercise's model, trained as a user would."""
    folder = tmp_path_factory.mktemp("intents") / "restaurant"
    assert main(["intent", "train", str(dialogue / "examples.csv"), "-o", str(folder)]) == 0
    return folder


@pytest.fixture(scope="session")
def restaurant(restaurant_folder):
    return IntentModel(restaurant_folder)


@pytest.fixture(scope="session")
def encoder():
    from fluentia.text_models.intents.encoder import load_encoder

    return load_encoder("phoneme-en-1").eval()
