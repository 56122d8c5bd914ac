"""Each name of the stand-in headers must have the type and the value that it has under nvcc."""

import itertools
import os
import re
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2] / "src/source"
TEXTS = (SOURCE / "stand_in_texts.hpp").read_text()
TABLES = re.sub(r'"\s+"', "", (SOURCE / "stand_ins.cpp").read_text())
RELEASES = ("11.8", "12.9", "13.0")

# `long` and `long long` count as one: NVIDIA's headers fix int64_t as the second under NVRTC.
OPENING = """
template <class T> struct Kind { static const int value = sizeof(T) * 1000 + alignof(T) * 10; };
template <class T> struct Kind<const T> : Kind<T> {};
template <class T> struct Kind<T&> : Kind<T> {};
#define NUMBER(T, n) template <> struct Kind<T> { static const int value = sizeof(T) * 1000 + n; };
#define INTEGER(T) NUMBER(signed T, 1) NUMBER(unsigned T, 2)
INTEGER(char) INTEGER(short) INTEGER(int) INTEGER(long) INTEGER(long long)
NUMBER(bool, 3) NUMBER(float, 4) NUMBER(double, 4)
template <class T> __device__ T a();
template <class T> struct After { char first; T second; };
"""
C_HEADERS = "cassert cfloat cinttypes climits cmath cstddef cstdint cstdio cstdlib cstring ctime"
# NVRTC declares these itself, and gives a float and an int. docs/compiling.md says so.
NVRTCS_OWN = {("pow", "float", "int")}
PREDICATES = ("isfinite", "isinf", "isnan", "signbit")
CPP_HEADERS = "algorithm array atomic complex limits optional tuple utility"


def offered(header):
    return re.search(rf'{{"{header}", "\w+", [^,]+,\s+"([^"]*)"}}', TABLES)[1].split()


def kind(expression):
    return f"Kind<decltype({expression})>::value"


def calls(name, *types):
    return kind(f"{name}({', '.join(f'a<{each}>()' for each in types)})")


def macros():
    for name, parameter in sorted(set(re.findall(r"#define ([A-Z]\w+)(\(value\))? ", TEXTS))):
        if name.startswith("PRI") or name in ("NULL", "NAN"):
            continue
        expression = name + ("(100)" if parameter else "")
        yield from (expression, kind(expression))


def math(scope):
    one = [[each] for each in ("float", "double", "int", "unsigned", "long", "short")]
    two = list(itertools.product(("float", "double", "int"), repeat=2))
    three = [("float",) * 3, ("float", "float", "int"), ("float", "double", "float"), ("int",) * 3]
    special = {
        "fma": three,
        "fmaf": three,
        "nan": [["const char*"]],
        "nanf": [["const char*"]],
        "frexp": [(real, "int*") for real in ("float", "double", "int")],
        "modf": [(real, real + "*") for real in ("float", "double")],
        "remquo": [(*pair, "int*") for pair in two],
    }
    binary = "atan2 copysign fdim fmax fmin fmod hypot ldexp nextafter pow remainder scalbln scalbn"
    for name in offered("math.h"):
        is_binary = name in binary.split() or name[:-1] in binary.split()
        for types in special.get(name, two if is_binary else one):
            if scope or (name, *types) not in NVRTCS_OWN:
                yield calls(scope + name if scope or name not in PREDICATES else "!" + name, *types)


def c_library():
    for scope in ("", "std::"):
        for name in (*offered("stdint.h"), *offered("stddef.h"), "clock_t"):
            yield f"Kind<{scope}{name}>::value"
        yield from math(scope)
        yield from (calls(scope + name, "long") for name in ("labs", "llabs", "malloc"))
        yield calls(scope + "strlen", "char*")
        yield calls(scope + "strcmp", "char*", "char*")
        for name in ("memcpy", "memmove", "memcmp", "strncmp"):
            yield calls(scope + name, "char*", "char*", "int")
    yield from macros()
    yield from (kind("NAN"), "offsetof(After<double>, second)", "Kind<uint>::value")
    yield "uint_fast32_t(100000) * uint_fast32_t(100000)"


def cpp_library():
    numbers = ("char", "short", "int", "long long", "float", "double")
    forms = (
        "array<{}, 3>",
        "atomic<{}>",
        "optional<{}>",
        "pair<char, {}>",
        "tuple<char, {}, char>",
    )
    for form, number in itertools.product(forms, numbers):
        yield f"Kind<std::{form.format(number)}>::value"
    for name in re.findall(r"\batomic_\w+(?=[,;])", TEXTS):
        yield f"Kind<std::{name}>::value"
    for number, member in itertools.product(numbers, ("min()", "max()", "lowest()", "digits")):
        yield f"std::numeric_limits<{number}>::{member}"
    for real in ("float", "double"):
        whole = f"std::complex<{real}>"
        yield from (f"Kind<{whole}>::value", f"sizeof(After<{whole}>)", f"{whole}(1, 2).imag()")
        for name in ("real", "abs", "arg", "norm", "conj", "exp", "sqrt", "acosh", "proj"):
            yield calls("std::" + name, whole)
        for left, right in ((whole, whole), (whole, real), (real, whole)):
            yield calls("std::pow", left, right)
            yield from (kind(f"a<{left}>() {sign} a<{right}>()") for sign in ("+", "/", "==", "!="))
    yield from ("std::min({3, 1, 2})", "std::max({3, 4, 2})", "std::clamp(9, 1, 3)")


def values(command, folder, opening, expressions):
    """What each expression gives, as PTX has it; none for those that do not compile."""
    lines = [f"__device__ auto v{at} = ({each});" for at, each in enumerate(expressions)]
    while True:
        (folder / "k.cu").write_text(opening + OPENING + "#line 1000001\n" + "\n".join(lines))
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode == 0:
            break
        said = done.stdout + done.stderr
        errors = "".join(re.findall(r"(?s): error.*?(?:\n\n|$)|\(1\d{6}\): error", said))
        failed = {int(line) - 1 for line in re.findall(r"\b1(\d{6})\): error", said)}
        failed |= {int(line) - 1 for line in re.findall(r"\b1(\d{6})\b", errors)}
        assert any(lines[at] for at in failed), said[:3000]
        lines = ["" if at in failed else line for at, line in enumerate(lines)]
    found = re.findall(r"\.global.* \.(\w+) v(\d+)\b(.*);", (folder / "k.ptx").read_text())
    return {expressions[int(at)]: (size, value) for size, at, value in found}


def including(headers):
    return "".join(f"#include <{name}>\n" for name in headers.split())


CASES = {
    "c": (including(C_HEADERS), list(c_library())),
    "c++": (including(CPP_HEADERS), list(cpp_library())),
    "no include": ("", [*math(""), "INT_MAX", "M_PI", "RAND_MAX", "Kind<ulong>::value"]),
    "a guarded macro": ("#ifndef M_PI\n#define M_PI 3.0f\n#endif\n", ["M_PI"]),
    "a tested macro": ("#ifdef INFINITY\n#define HAS 1\n#else\n#define HAS 0\n#endif\n", ["HAS"]),
}


@pytest.mark.parametrize("case", CASES)
def test_expressions_mean_what_they_mean_under_nvcc(case, tmp_path, monkeypatch):
    opening, expressions = CASES[case]
    nvcc = [os.environ["CUHITCH_TEST_NVCC"], "-std=c++17", "--expt-relaxed-constexpr", "-w"]
    expected = values([*nvcc, "-arch=sm_80", "-ptx", "k.cu"], tmp_path, opening, expressions)
    assert len(expected) > 0.9 * len(set(expressions))
    command = [os.environ["CUHITCH_TEST_COMMAND"], "compile", "k.cu", "--arch=compute_80"]
    differences = []
    for release in RELEASES:
        libraries = Path(os.environ["CUHITCH_TEST_RELEASES"], release, "lib")
        monkeypatch.setenv("CUHITCH_NVRTC", str(next(libraries.glob("libnvrtc.so*"))))
        # CCCL has no <optional> in 11.8.
        kept = [each for each in expected if release != "11.8" or "optional" not in each]
        text = opening.replace("#include <optional>\n", "") if release == "11.8" else opening
        found = values([*command, "--no-cache"], tmp_path, text, kept)
        differences += [
            f"{release}: {each} is {found.get(each)}, not {expected[each]}"
            for each in kept
            if found.get(each) != expected[each]
        ]
    print(len(expected), "expressions")
    assert not differences, "\n".join(differences)
