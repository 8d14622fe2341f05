from camel_kit_core.util.plurals import format_count


def test_format_count_uses_the_singular_only_for_one():
    assert [format_count(count, "check") for count in range(3)] == ["0 checks", "1 check", "2 checks"]
    assert [format_count(count, "criterion", "criteria") for count in (1, 2)] == ["1 criterion", "2 criteria"]
