"""Settings files in Java's properties format."""

from collections.abc import Mapping

Settings = Mapping[str, object]


def properties_text(settings: Settings) -> str:
    """A setting whose value is None is left out, which lets a caller remove a default."""
    return "".join(f"{_key(key)}={_value(value)}\n" for key, value in settings.items() if value is not None)


def _value(value: object) -> str:
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return text.replace("\\", "\\\\").replace("\n", "\\n").replace("\r", "\\r")


def _key(key: str) -> str:
    return _value(key).replace(" ", "\\ ").replace(":", "\\:").replace("=", "\\=")
