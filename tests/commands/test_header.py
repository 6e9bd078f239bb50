"""eosin.h with each compiler, against an installed Eosin."""
import os
import re
import shutil
import struct
import subprocess

import pytest

from conftest import ROOT
from rig import PROGRAMS, run

STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror"]
COMPILERS = {"gcc": "c11", "clang": "c11", "g++": "c++17", "clang++": "c++17"}

SHARED_PART = [
    "test:integers i8 = -128, i16 = -32768, i32 = -2147483648, i64 = -9223372036854775808, "
    "u8 = 255, u16 = 65535, u32 = 4294967295, u64 = 18446744073709551615, yes = 1, "
    "most = 9223372036854775807",
    "test:reals tiny = 1.17549e-38, huge = 1.79769e+308, third = 0.333333, half = -0.5, "
    "infinite = -inf, not_a_number = nan, least = 4.94066e-324",
    "test:many " + ", ".join(f"arg{n} = {n}" for n in range(1, 33)),
    'test:strings plain = "café \\"x\\"", null = "(null)", empty = "", venue = "XNYS", '
    'buffer = "short"',
    'test:wrappers mask = 0xFFFFFFFF, plain = "caf", _raw_length = 3, '
    "raw = [ [0] = 0x0, [1] = 0x7F, [2] = 0xFF ], _depths_length = 3, "
    "depths = [ [0] = -32768, [1] = 0, [2] = 32767 ], _px_length = 2, "
    'px = [ [0] = 1.5, [1] = -2.25 ], side = ( "SELL" : container = -2 ), _none_length = 0, '
    "none = [ ], unlabelled = ( <unknown> : container = 7 ), address = 0xBEEF",
    "test:names seq = 9, px = -2.25, bytes = 8, arg4 = 7, flags = 5, offset = -3, event = 2, "
    "align = 3, errno = 33, linux = 1, abs = 1, i = 1, i_2 = 1, COMMA_EXPRESSION = 41, "
    'arg15 = "a, (b", i_3 = 1',
    "test:alike _qty = 4, qty_2 = 5, _raw_length_2 = 1, raw = [ [0] = 0x61 ], raw_length = 1",
    "test:bare",
    "test:warning i = 1",
    'test:through_macro i = 1, align = 0x3, named = 5, i_2 = ( "BUY" : container = 1 )',
    'eosin:printf msg = "1 and two"',
    'test:inlined which = 1, which_2 = ( "BUY" : container = 1 )',
    'test:outer_begin name = "before", counted = 5',
    f'test:inner_begin name = "{"x" * 999}"',
    "test:empty_begin",
    "test:empty_end",
    f'test:inner_end name = "{"x" * 999}"',
    'test:outer_end name = "before", counted = 5',
    'test:symbol id = 7, name = "AAPL"',
    "test:ready",
    "test:order first = 1, second = 2, on = 1",
]
EXPECTED = {
    "c11": [*SHARED_PART, 'test:only_c count = 0, tail = "tail", sum = 2',
            'test:variable rows = "one", row = 1'],
    "c++17": [
        *SHARED_PART,
        f'test:only_cpp view = "viewed", temporary = "{"y" * 30}", venue = 200, '
        'labelled = ( "Tokyo" : container = 200 ), pair = 2, lambda = 6, null = 0x0',
        "test:templated value = 1",
        'test:templated value = "one"',
        "test:in_lambda captured = 2.5",
        "test:uncaptured constant = 4",
        'test:member depth = 10, name = "a string too long to be stored inside the object"',
        f'test:thrown_begin text = "{"t" * 40}"',
        f'test:thrown_end text = "{"t" * 40}"',
    ],
}


def assert_records_every_field(rig, program, standard):
    trace = rig.record(command=[program])
    shown = [re.sub(r".* (\w+:\w+): \{ vtid = \d+ \}, \{(.*) \}$", r"\1\2", line)
             for line in trace.babeltrace()]
    assert shown == EXPECTED[standard]
    assert trace.stdout == "evaluations=3 order=2 warning=1 span=1"
    return trace


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    run(ROOT / "scripts/install", folder)
    return folder


def flags_for(prefix, *options):
    return run("pkg-config", "--cflags", "--libs", *options, "eosin",
               env={**os.environ, "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"}).stdout.split()


def source_for(compiler):
    return ROOT / "tests/programs" / ("fields.cpp" if "++" in compiler else "fields.c")


@pytest.mark.parametrize("program, standard", [("fields_c", "c11"), ("fields_cpp", "c++17")])
def test_every_field_comes_back_through_babeltrace(rig, program, standard):
    trace = assert_records_every_field(rig, PROGRAMS / program, standard)
    # babeltrace2 shows six digits of a real, but keeps every bit when it copies a trace.
    run("babeltrace2", trace.path, "-c", "sink.ctf.fs", "-p", f'path="{rig.folder}/copy"')
    copied = b"".join(file.read_bytes() for file in (rig.folder / "copy").rglob("events_0"))
    for code, real in zip("fddd", (2.0**-126, 1.7976931348623157e308, 1 / 3, 5e-324)):
        assert struct.pack(code, real) in copied


@pytest.mark.parametrize("program", ["fields_c", "fields_cpp"])
def test_only_facts_are_evaluated_while_events_are_off(rig, program):
    assert run(PROGRAMS / program).stdout == "evaluations=1 order=0 warning=0 span=0\n"
    trace = rig.record(command=[PROGRAMS / program], options=["--loglevel", "WARNING"])
    assert trace.stdout == "evaluations=1 order=0 warning=1 span=0"
    trace = rig.record(command=[PROGRAMS / program], options=["-e", "test:outer_end"])
    assert trace.stdout == "evaluations=2 order=0 warning=0 span=1"
    assert [event["fields"] for event in trace.events()] == [{"name": "before", "counted": 5}]


@pytest.mark.unsanitized
@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("flags", [
    "-O0", "-O2 -fPIC -D_FORTIFY_SOURCE=2", "-O2 -flto -no-pie",
    "-O3 -static -ffunction-sections -fdata-sections -Wl,--gc-sections"])
def test_it_builds_without_a_warning_and_gives_the_same_events(rig, prefix, compiler, flags):
    program = rig.folder / "program"
    run(compiler, f"-std={COMPILERS[compiler]}", *STRICT, *flags.split(), source_for(compiler),
        "-o", program, *flags_for(prefix, *["--static"] * ("-static" in flags)))
    assert_records_every_field(rig, program, COMPILERS[compiler])


@pytest.mark.unsanitized
@pytest.mark.parametrize("compiler", COMPILERS)
def test_eosin_disable_compiles_all_of_it_away(rig, compiler):
    program = rig.folder / "program"
    run(compiler, f"-std={COMPILERS[compiler]}", *STRICT, "-DEOSIN_DISABLE", f"-I{ROOT}/include",
        source_for(compiler), "-o", program)
    assert run(program).stdout == "evaluations=0 order=0 warning=0 span=0\n"
    assert b"test:" not in program.read_bytes()


@pytest.mark.unsanitized
def test_copies_of_an_inline_function_that_differ_keep_their_own_events(rig, prefix):
    (rig.folder / "both.cpp").write_text("""#include <eosin.h>
        inline __attribute__((always_inline)) void send() {
        #ifdef CHECKED
            eosin_trace(a, check);
        #endif
            eosin_trace(a, sent);
        }
        void other();
        #ifdef CHECKED
        int main() { send(); other(); }
        #else
        void other() { send(); }
        #endif""")
    run("g++", "-c", "both.cpp", *flags_for(prefix), cwd=rig.folder)
    run("g++", "-DCHECKED", "both.cpp", "both.o", *flags_for(prefix), cwd=rig.folder)
    events = rig.record(command=[rig.folder / "a.out"]).events()
    assert [event["name"] for event in events] == ["a:check", "a:sent", "a:sent"]


def first_error(compiler, body):
    language = "c++" if "++" in compiler else "c"
    source = f"#include <eosin.h>\nstruct pair {{ int a, b; }};\n{body}"
    done = run(compiler, f"-std={COMPILERS[compiler]}", "-fsyntax-only", f"-I{ROOT}/include", "-x",
               language, "-", input=source, status=1)
    return re.search(r"(?:error|warning): .*", done.stderr)[0]


@pytest.mark.unsanitized
@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("declaration, field", [
    ("struct pair culprit", "culprit"), ("long double culprit", "(named, culprit)"),
    ("double culprit", "eosin_hex(culprit)"), ("struct pair *culprit", "eosin_array(culprit, 2)"),
    ("__uint128_t culprit", "culprit")])
def test_an_unsupported_type_is_an_error_that_names_the_field(compiler, declaration, field):
    error = first_error(compiler,
                        f"void f(int ok, {declaration}) {{ eosin_trace(a, b, ok, {field}); }}")
    assert f"the field {field} has a type that cannot be traced" in error


@pytest.mark.unsanitized
@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_a_comma_among_template_arguments_is_an_error_that_names_the_field(compiler):
    error = first_error(compiler, "template <int A, int B> int sum();\n"
                        "void f(int a) { eosin_trace(a, b, a, sum<1, 2>(), a); }")
    assert "the field that begins sum<1 has a comma" in error


@pytest.mark.unsanitized
@pytest.mark.parametrize("compiler", COMPILERS)
def test_other_misuse_does_not_compile(compiler):
    assert "jump" in first_error(compiler, "void f(void) { goto out; eosin_span(a, b); out:; }")
    fields = ", ".join(["1"] * 33)
    assert "at most 32" in first_error(compiler, f"void f(void) {{ eosin_trace(a, b, {fields}); }}")


@pytest.mark.unsanitized
def test_more_kinds_of_event_than_one_byte_or_a_process_can_number(rig, prefix):
    """Sites are made at run time here, since so many macros would take long to compile."""
    source = """#include <eosin.h>
        #include <stdio.h>
        int main(void) {
            static const struct eosin_field none[1];
            for (int i = 0; i < 16400; i++) {
                char text[20];
                sprintf(text, "many:e%d", i);
                struct eosin_site site = {"\\x80", 0, EOSIN_KIND_EVENT, 13, 0, 0, text, none};
                eosin_write_(&site, "", 0);
            }
        }"""
    run("gcc", "-x", "c", "-", "-o", rig.folder / "many", *flags_for(prefix), input=source)
    trace = rig.record(command=[rig.folder / "many"])
    assert re.findall(r"many:e(\d+)", "\n".join(trace.babeltrace())) == list(map(str, range(16383)))
    trace.assert_accounts_for(16400)


@pytest.mark.unsanitized
@pytest.mark.parametrize("target", ["eosin::eosin", "eosin::static"])
def test_cmake_finds_it(rig, prefix, target):
    shutil.copy(source_for("gcc"), rig.folder)
    (rig.folder / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.13)\nproject(user C)\nfind_package(eosin REQUIRED)\n"
        f"add_executable(user fields.c)\ntarget_link_libraries(user {target})\n")
    run("cmake", "-GNinja", "-S", rig.folder, "-B", rig.folder / "b",
        f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", rig.folder / "b")
    assert_records_every_field(rig, rig.folder / "b/user", "c11")


@pytest.mark.unsanitized
def test_the_library_needs_libc_alone_and_exports_only_its_own_names(prefix):
    library = prefix / "lib/libeosin.so"
    needed = re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "-d", library).stdout)
    assert [name for name in needed if not name.startswith("ld-")] == ["libc.so.6"]
    for listing in (["-D", library], [prefix / "lib/libeosin.a"]):
        symbols = re.findall(r"^\w+ [A-Z] (\S+)",
                             run("nm", "--defined-only", *listing).stdout, re.M)
        assert len(symbols) > 5
        assert [name for name in symbols if not name.lower().startswith("eosin_")] == []


@pytest.mark.unsanitized
def test_the_first_program_of_the_readme_does_as_it_says(rig, prefix):
    readme = (ROOT / "README.md").read_text()
    (rig.folder / "app.c").write_text(re.search(r"```c\n(.*?)```", readme, re.S)[1])
    commands = re.search(r"```sh\n(cc app\.c.*?)```", readme, re.S)[1]
    env = {**os.environ, "PATH": f"{prefix}/bin:{os.environ['PATH']}",
           "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"}
    done = subprocess.run(["sh", "-ec", commands], cwd=rig.folder, env=env,
                          capture_output=True, text=True)
    assert "1,000 complete flows" in done.stdout, done.stderr
