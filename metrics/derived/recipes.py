"""Recipes as people type them: `fuse(als,popular(days=14),weights=2:1)`. They are parsed, and never run as code."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import chain, count
from typing import Any

from metrics.errors import InputError
from metrics.measures.options import SIMILARITY, Flag, Number, Option, Text, choice, share, write_value
from metrics.messages import argument
from metrics.suggest import suggest

MAX_NESTING = 20
_CALL = re.compile(r"\s*(\w+)\s*(?:\((.*)\))?\s*", re.DOTALL)
_NAMED = re.compile(r"(.+?)=(\s*\w+\s*(?:\(.*)?)", re.DOTALL)
_OPTION = re.compile(r"(\w+)\s*=\s*(.*)", re.DOTALL)
# A quotation mark opens a quoted text only where a name or a value starts, so that "Ann's" is a plain name.
_TOKEN = re.compile(r"""(?<![^(,=\s])(?:"(?:[^"]|"")*"|'[^']*')|.""", re.DOTALL)


@dataclass(frozen=True)
class Form:
    """What one kind of recipe takes."""

    example: str
    fewest: int  # parents
    most: float
    options: Mapping[str, Option]


FORMS = {
    "fallback": Form("fallback(a,b)", 2, math.inf, {}),
    "route": Form(
        "route(a,b,history_below=5)",
        2,
        2,
        {
            "history_below": Number(None, "Users with fewer history items get the second system.", 1, whole=True),
            "segment": Text("The users who get the second system."),
        },
    ),
    "fuse": Form(
        "fuse(a,b)",
        2,
        math.inf,
        {
            "method": choice("rrf sum mnz borda", "What each parent gives an item."),
            "c": Number(60, "The constant of reciprocal rank fusion.", 0),
            "weights": Text("A weight for each parent, as in 2:1."),
        },
    ),
    "rerank": Form(
        "rerank(a,method=mmr,strength=0.3)",
        1,
        1,
        {
            "method": choice("popularity mmr calibrated", "What is traded against the score."),
            "strength": share(0.5, "The weight of what is traded against the score."),
            "depth": Number(None, "The places that are filled anew. The other items keep their order.", 1, whole=True),
            "similarity": SIMILARITY,
        },
    ),
    "without": Form(
        "without(a,seen=true)",
        1,
        1,
        {"seen": Flag("Drop the items that the user knows."), "blocked": Flag("Drop the blocked items.")},
    ),
    "popular": Form(
        "popular(days=14)", 0, 0, {"days": Number(None, "The last days of the history that count.", 0, open_low=True)}
    ),
}
# Options that only one method reads.
_ONLY_FOR = {"c": "rrf", "similarity": "mmr"}


@dataclass(frozen=True)
class Recipe:
    """How a system is made from its parents, which are names or other recipes. `typed` holds the options given."""

    kind: str
    parents: tuple[str | Recipe, ...] = ()
    typed: tuple[tuple[str, Any], ...] = ()

    @classmethod
    def of(cls, kind: str, *parents: str | Recipe, **options: Any) -> Recipe:
        """A recipe from its parts, checked as a typed one is."""
        return parse_recipe(str(cls(kind, parents, tuple(options.items()))))

    @property
    def options(self) -> dict[str, Any]:
        """Every option, with its default where it was not given."""
        return {name: option.default for name, option in FORMS[self.kind].options.items()} | dict(self.typed)

    @property
    def weights(self) -> list[float]:
        given = self.options["weights"]
        return [1.0] * len(self.parents) if given is None else [float(weight) for weight in given.split(":")]

    @property
    def systems(self) -> list[str]:
        """The systems that it names, at any depth."""
        nested = ([parent] if isinstance(parent, str) else parent.systems for parent in self.parents)
        return list(dict.fromkeys(name for names in nested for name in names))

    def renamed(self, old: str, new: str) -> Recipe:
        """The same recipe after a system gets a new name."""
        parents = (p.renamed(old, new) if isinstance(p, Recipe) else new if p == old else p for p in self.parents)
        return replace(self, parents=tuple(parents))

    def __str__(self) -> str:
        parents = [write_value(parent) if isinstance(parent, str) else str(parent) for parent in self.parents]
        return f"{self.kind}({','.join([*parents, *(f'{name}={write_value(value)}' for name, value in self.typed)])})"


def parse_recipes(*sources: Any) -> dict[str, Recipe]:
    """The recipes by their systems' names. A source is a mapping or `NAME=RECIPE` texts, and overrides earlier ones."""
    return {name: recipe for given in sources for name, recipe in _parse_source(given).items()}


def _parse_source(given: Any) -> dict[str, Recipe]:
    if isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        texts = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        pairs = [_name_and_recipe(text) for text in texts]
    recipes: dict[str, Recipe] = {}
    for name, text in pairs:
        if not (name := str(name).strip()) or name in recipes:
            problem = f"names '{name}' twice" if name else "has a recipe with no name"
            raise InputError(argument("derive") + f" {problem}. Give each derived system a name of its own.")
        try:
            recipes[name] = parse_recipe(str(text))
        except InputError as error:
            raise InputError(argument("derive") + f" cannot make '{name}'. " + error.message) from None
    return recipes


def _name_and_recipe(text: Any) -> tuple[str, str]:
    if not isinstance(text, str) or not (found := _NAMED.fullmatch(text)) or "(" in found[1].split(" ")[0]:
        raise InputError(argument("derive") + f" cannot be '{text}'. Write NAME=RECIPE, as in both=fuse(a,b).")
    return found[1], found[2]


def parse_recipe(text: str) -> Recipe:
    """Read a recipe such as `fuse(a,b,method=sum)`, and check all that can be checked without the study."""
    if not (call := _CALL.fullmatch(text)):
        raise InputError(f"Cannot read the recipe '{text}'. Write name(system,...,option=value), as in fuse(a,b).")
    if (kind := call[1].lower()) not in FORMS:
        raise InputError(f"There is no recipe '{call[1]}'. {suggest(kind, FORMS)}")
    form, parents, typed = FORMS[kind], list[str | Recipe](), dict[str, Any]()
    for part in _split(text, call[2] or ""):
        if (option := _OPTION.fullmatch(part)) and (name := option[1].lower()) in form.options:
            if name in typed:
                raise InputError(f"'{text}': the option {name} is given twice. Keep one.")
            try:
                typed[name] = form.options[name].parse(_unquoted(option[2]))
            except ValueError:
                allowed = form.options[name].allowed
                raise InputError(f"'{text}': {name} cannot be '{option[2]}'. Give {allowed}.") from None
        elif option and (typed or len(parents) >= form.most):
            # Among the parents it would be a system's name with parameters, such as als_factors=16.
            hint = suggest(option[1], form.options) if form.options else "It takes none."
            raise InputError(f"'{text}': {kind} has no option '{option[1]}'. {hint}")
        else:
            nested = "(" in part and part.partition("(")[0].lower() in FORMS
            parents.append(parse_recipe(part) if nested else _unquoted(part))
    recipe = Recipe(kind, tuple(parents), tuple(typed.items()))
    if problem := _problem(recipe):
        raise InputError(f"'{text}': {problem}")
    return recipe


def _split(text: str, body: str) -> list[str]:
    """The parts of `body` between those commas that are outside quotes and brackets."""
    parts, depth = [""], 0
    for token in _TOKEN.findall(body):
        depth += (token == "(") - (token == ")")
        if depth > MAX_NESTING:
            raise InputError(f"A recipe is nested more than {MAX_NESTING} deep. Give its inner parts names.")
        if depth < 0:
            break
        if token == "," and not depth:
            parts.append("")
        else:
            parts[-1] += token
    if depth:
        raise InputError(f"'{text}': its brackets do not match. Put a name that holds one in double quotes.")
    return [part.strip() for part in parts if part.strip()]


def _unquoted(text: str) -> str:
    if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'":
        return text[1:-1].replace('""', '"') if text[0] == '"' else text[1:-1]
    return text


def _problem(recipe: Recipe) -> str | None:
    form, count, typed = FORMS[recipe.kind], len(recipe.parents), dict(recipe.typed)
    if not form.fewest <= count <= form.most:
        wanted = ("no system", "one system", "two systems")[form.fewest] + " or more" * (form.most > form.fewest)
        return f"{recipe.kind} takes {wanted}, and has {count}. Write it like {form.example}."
    if recipe.kind == "route" and len(typed) != 1:
        return f"route takes either history_below or segment. Write it like {form.example}."
    for name, method in _ONLY_FOR.items():
        if name in typed and recipe.options["method"] != method:
            return f"{name} is only for method={method}. Leave it out."
    if "weights" in typed:
        try:
            weights = recipe.weights
        except ValueError:
            weights = []
        if len(weights) != count or not all(0 <= weight < 1e100 for weight in weights) or not any(weights):
            example = ":".join(["2"] + ["1"] * (count - 1))
            return (
                f"weights cannot be '{typed['weights']}'. Give a number of 0 or more for each system, as in {example}."
            )
    return None


def free_name(name: str, taken: Collection[str]) -> str:
    """The name, with a number if it is taken."""
    return next(one for one in chain([name], (f"{name} ({n})" for n in count(2))) if one not in taken)
