"""Write the TypeScript types of a result from the Assessment dataclass. Run it after changing a field.

python -m scripts.write_typescript
"""

import argparse
import json
from pathlib import Path

from msgspec import inspect

from fluentia.scoring.assessment import Assessment

TYPES = Path(__file__).resolve().parents[1] / "src/fluentia/apps/service/static/assessment.d.ts"
_HEADER = (
    "// A result, as the service and `fluentia score --json` give it. docs/scoring.md describes each field.\n"
    "// Written by scripts/write_typescript.py.\n"
)
_PLAIN = {
    inspect.StrType: "string",
    inspect.IntType: "number",
    inspect.FloatType: "number",
    inspect.BoolType: "boolean",
    inspect.NoneType: "null",
}


def declarations() -> str:
    interfaces: dict[str, str] = {}
    _type_of(inspect.type_info(Assessment), interfaces)
    return "\n".join([_HEADER, *interfaces.values()])


def _type_of(kind: inspect.Type, interfaces: dict[str, str]) -> str:
    """Each dataclass that is met on the way is added to `interfaces`."""
    match kind:
        case inspect.DataclassType(cls=cls, fields=fields):
            if (name := cls.__name__) not in interfaces:
                interfaces[name] = ""  # so that it comes before its parts
                lines = "".join(f"  {field.name}: {_type_of(field.type, interfaces)};\n" for field in fields)
                interfaces[name] = f"export interface {name} {{\n{lines}}}\n"
            return name
        case inspect.UnionType(types=members):
            return " | ".join(dict.fromkeys(_type_of(member, interfaces) for member in members))
        case inspect.LiteralType(values=values):
            return " | ".join(map(json.dumps, values))
        case inspect.TupleType(item_types=items):
            return f"[{', '.join(_type_of(item, interfaces) for item in items)}]"
        case inspect.VarTupleType(item_type=item) | inspect.ListType(item_type=item):
            each = _type_of(item, interfaces)
            return f"({each})[]" if " | " in each else f"{each}[]"
        case inspect.DictType(value_type=value):
            return f"Record<string, {_type_of(value, interfaces)}>"
    return _PLAIN[type(kind)]


def main() -> None:
    argparse.ArgumentParser(description=__doc__.splitlines()[0]).parse_args()
    TYPES.write_text(declarations(), encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
