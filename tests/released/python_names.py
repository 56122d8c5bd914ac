"""Prints the Python package's public names, in the form that promises.py describes."""

import inspect
from inspect import Parameter

import cuhitch

MARKS = {Parameter.POSITIONAL_ONLY: "/", Parameter.KEYWORD_ONLY: ":"}
NOT_CALLED_BY_NAME = ("__init__", "__new__", "__del__", "__reduce__", "__repr__")
STARS = {Parameter.VAR_POSITIONAL: "*", Parameter.VAR_KEYWORD: "**"}


def word(parameter):
    optional = "" if parameter.default is Parameter.empty else "?"
    return STARS.get(parameter.kind) or parameter.name + MARKS.get(parameter.kind, "") + optional


def show(name, value):
    try:
        parameters = inspect.signature(value).parameters.values()
    except (TypeError, ValueError):
        print(name)
    else:
        print(f"{name}({' '.join(word(each) for each in parameters if each.name != 'self')})")


def show_class(name, cls):
    for base in cls.__mro__[1:-1]:
        if base.__module__ in ("builtins", "cuhitch"):
            print(f"{name} < {base.__name__}")
    ours = [base for base in cls.__mro__ if base.__module__.startswith("cuhitch")]
    for member in {key for base in ours for key in (*vars(base), *inspect.get_annotations(base))}:
        value = getattr(cls, member, None)
        is_protocol = member.startswith("__") and (callable(value) or isinstance(value, property))
        if member not in NOT_CALLED_BY_NAME and (is_protocol or not member.startswith("_")):
            show(f"{name}.{member}", value)


for name in cuhitch.__all__:
    value = getattr(cuhitch, name)
    show(name, value)
    if inspect.isclass(value):
        show_class(name, value)
    elif inspect.ismodule(value):
        # The rest of `raw` is generated from what the lock holds.
        for member, item in vars(value).items():
            if member[0] != "_" and getattr(item, "__module__", "") in ("cuhitch", value.__name__):
                show(f"{name}.{member}", item)
                if inspect.isclass(item):
                    show_class(f"{name}.{member}", item)
