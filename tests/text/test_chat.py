import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scratchqa import InputError
from scratchqa.text.chat import ChatTokenizer, Message

BYTES = ChatTokenizer.of_bytes()


def with_template(template):
    description = json.loads(BYTES.description)
    description["options"]["chat_template"] = template
    return ChatTokenizer(json.dumps(description))


JOINED = with_template("{% for m in messages %}{{ m.content }}{% endfor %}<|end|>")
fragments = st.lists(st.sampled_from(["<|end|>", "<|e", "nd|>", "<", "é", " ", "{{ 7 }}", "\n"]))


@given(st.lists(fragments.map("".join), min_size=1, max_size=3))
def test_no_text_becomes_a_control_token_even_across_two_messages(texts):
    *ids, last = JOINED.encode_chat([Message("user", text) for text in texts])
    assert last == JOINED.end not in [*ids, *JOINED.encode("".join(texts))]
    assert JOINED.decode(ids) == "".join(texts)


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\ufffd")))
def test_the_pieces_of_a_stream_are_the_characters_of_its_text(text):
    assert list(BYTES.pieces(BYTES.encode(text))) == list(text)


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("{{ messages.__class__.__mro__ }}", "unsafe"),
        ("{{ messages.append(1) }}", "unsafe"),
        ("{{ raise_exception('No system role') }}", "No system role"),
        ("{% for %}", "Expected"),
    ],
)
def test_a_template_runs_in_a_sandbox_and_its_failure_is_a_message(template, cause):
    with pytest.raises(InputError, match=f"chat template fails.*{cause}"):
        with_template(template).encode_chat([Message("user", "Hello")])
