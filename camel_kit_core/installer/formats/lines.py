"""Any other text file, as a list of lines."""

from camel_kit_core.installer.formats import KeyPath


def parse_text(text: str) -> list[str]:
    return [line.rstrip() for line in text.split("\n")[:-1]]


def format_data(data: list[str]) -> str:
    return "".join(f"{line}\n" for line in data)


def set_value(text: str, at: KeyPath, value: str) -> str:
    return f"{text}{value}\n"
