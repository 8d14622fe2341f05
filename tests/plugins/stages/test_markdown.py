"""Text in the report is displayed literally."""

from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from camel_kit_stages.markdown import escape_inline_text

FRAGMENTS = ["#", "-", "+", "1.", "2)", " ", "\n", "a", "|", "<b>", "`", "*", "[a](b)", "&amp;", "\\", "$", ">", "~"]


@given(st.lists(st.sampled_from(FRAGMENTS), min_size=1, max_size=6).map("".join).filter(str.strip))
@example("# a")
@example("1. a")
@example("---")
def test_escape_inline_text_is_literal_in_list_item(text):
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(f"- {escape_inline_text(text)}")
    assert [token.type for token in tokens[2:-2]] == ["paragraph_open", "inline", "paragraph_close"]
    assert [(child.type, child.content) for child in tokens[3].children] == [("text", " ".join(text.split()))]
