"""What every group of parameters shares."""

import re
from typing import Annotated, Any, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationInfo, field_validator


class Section(BaseModel):
    """Strict: `true` is not 1, and an unknown key is refused. A field's docstring goes into the docs."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, use_attribute_docstrings=True)

    @field_validator("*", mode="before")
    @classmethod
    def _read_numbers(cls, value: Any, info: ValidationInfo) -> Any:
        """YAML leaves 1e-5 as text, and `-p` passes a list of numbers as "64,32" or 64."""
        kind = cls.model_fields[str(info.field_name)].annotation
        kinds = [kind, *get_args(kind)]
        items = [get_args(option)[0] for option in kinds if get_origin(option) is list]
        if value is None or items == [str] or info.field_name == "log" or kind in (str, str | None):
            return value
        if items:
            return [_number(item) for item in (value if isinstance(value, list) else _split(str(value)))]
        return _number(value)


def _number(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _number(item) for key, item in value.items()}
    if not isinstance(value, str) or not re.fullmatch(r"\d+\.?\d*(e[-+]?\d+)?", value, re.IGNORECASE):
        return value
    return int(value) if value.isdecimal() else float(value)


def _split(value: Any) -> Any:
    return [name.strip() for name in value.split(",") if name.strip()] if isinstance(value, str) else value


Names = Annotated[list[str], BeforeValidator(_split)]  # `-p` passes a list as "a,b"
