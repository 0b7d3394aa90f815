import pytest

from fluentia import DataError
from fluentia.text_models.intents import Example, Phrase, read_examples

BOOKING = Example(
    (
        Phrase(("table", "for")),
        Phrase(("four",), "party_size"),
        Phrase(("at",)),
        Phrase(("seven", "thirty", "tonight"), "time"),
    ),
    "book",
)


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, encoding="utf-8"):
        (tmp_path / "examples.csv").write_text(content, encoding=encoding)
        return read_examples(tmp_path / "examples.csv")

    return write_and_read


def test_tags_and_inline_slots_give_the_same_example(read):
    examples = read(
        "text,intent,slots\n"
        "Table for 4 at 7:30 tonight.,book,O O B-party_size O B-time I-time\n"
        "table for [four](party_size) at [seven thirty tonight](time).,book,\n"
    )
    assert examples == [BOOKING, BOOKING]


def test_a_spreadsheet_s_export_is_read(read):
    content = "My exercise\n\nIntent;Text\nbook;Table for [4](party_size), at [7:30 tonight](time)\n"
    assert read(content, "utf-16") == [BOOKING]


def test_neighbouring_values_of_one_slot_stay_apart():
    example = Example.from_text("tea green tea", "order", "B-dish B-dish I-dish")
    assert example.phrases == (Phrase(("tea",), "dish"), Phrase(("green", "tea"), "dish"))


def test_the_intent_none_marks_what_to_refuse(read):
    assert [example.intent for example in read("text,intent\nHello,None\nBye,leave\n")] == [None, "leave"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("table for four,book,O B-size", "2 slot tags for 3 words"),
        ("table for four,book,O O size", "expected a slot tag .* received 'size'"),
        ("table for [four](size),book,O O B-size", "slots are given both inline and as tags"),
        ("table for [four] (size),book,", "a square bracket"),
        ("table for [four](size,book,", "a square bracket"),
        ("table for [four](),book,", "the slot .* needs both words and a name"),
        ("table for four,,", "there is no intent"),
        ("?!,book,", "the text has no words"),
        ("very " * 81 + ",book,", "the text has 81 words, and the limit is 80"),
    ],
)
def test_a_faulty_row_is_named(read, row, message):
    with pytest.raises(DataError, match=rf"examples\.csv, row 4: {message}"):
        read(f"text,intent,slots\nhello,greet,O\n\n{row}\n")


def test_faulty_rows_are_named_together(read):
    with pytest.raises(DataError, match=r"2 faulty rows:\n  row 2: .*\n  row 4: "):
        read("text,intent,slots\na b,x,O\nc,x,O\nd,x,O O\n")


def test_a_missing_column_is_named(read):
    with pytest.raises(DataError, match="no column named 'intent'"):
        read("text,meaning\nhello,greet\n")


def test_two_spellings_of_an_intent_get_a_warning(read, caplog):
    read("text,intent\na table,book_table\ntwo tables,Book Table\n")
    assert "'Book Table' and 'book_table' are taken as two intents" in caplog.text
