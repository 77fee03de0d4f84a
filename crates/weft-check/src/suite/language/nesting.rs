//! Sources that nest deeply: those of generators build, and those past a limit are refused.

use crate::prelude::*;

tests! {
    Host: builds_long_chains, builds_long_lists, refuses_deep_expressions, refuses_deep_statements, refuses_deep_types,
        refuses_deep_calls, refuses_macros_that_multiply;
}

/// Far past every limit.
const EXTREME: usize = 100_000;

fn joined(count: usize, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect()
}

/// A program whose kernel stores what `body` returns for an `x` of 7.
fn returning(body: &str) -> String {
    format!("int f(int x) {{ {body} }}\nkernel void k(global int *out) {{ *out = f(*out + 7); }}")
}

fn result(cl: &Cl, source: &str) -> i32 {
    let out = cl.zeroed::<i32>(1);
    cl.run(&cl.build(source, "-Werror").kernel("k"), 1, &[&out]);
    cl.read(&out)[0]
}

fn assert_refused(cl: &Cl, sources: &[String], complaint: &str) {
    cl.require_weft();
    for source in sources {
        let error = cl.try_build(source, "").unwrap_err();
        let is_clear = error.log.contains(complaint) && error.log.len() < 50_000;
        assert!(error.status == Status(CL_BUILD_PROGRAM_FAILURE) && is_clear, "{source:.200}\n{:.2000}", error.log);
    }
}

fn builds_long_chains(cl: &Cl) {
    cl.require_weft();
    for (body, expected) in [
        (format!("return 0{};", " + 2 * (x - 6)\n".repeat(16_000)), 32_000),
        (format!("return {}x;", "~\n".repeat(16_000)), 7),
        (joined(2000, |i| format!("if (x == {i}) return {i} * 3; else\n")) + "return 0;", 21),
        (format!("return {}0;", joined(2000, |i| format!("x == {i} ? x + {i} :\n"))), 14),
    ] {
        assert_eq!(result(cl, &returning(&body)), expected);
    }
}

fn builds_long_lists(cl: &Cl) {
    let items = joined(20_000, |i| format!("-{i} + 1,\n"));
    for (source, expected) in [
        (format!("constant int table[] = {{{items}}};\n{}", returning("return table[x];")), -6),
        (returning(&format!("const int table[] = {{{items}}}; return table[x];")), -6),
        (returning(&format!("{} return x;", "x = -x + 1;\n".repeat(20_000))), 7),
        (joined(20_000, |i| format!("static void unused{i}(void) {{}}\n")) + &returning("return 1;"), 1),
    ] {
        assert_eq!(result(cl, &source), expected);
    }
}

fn refuses_deep_expressions(cl: &Cl) {
    let prefixes = ["~", "- ", "(int)", "sizeof ", "x = ", "x ? 1 : ", "x + ", "x && ", "x++, "];
    let sources = prefixes.map(|prefix| returning(&format!("return {}x;", prefix.repeat(EXTREME))));
    assert_refused(cl, &sources, "the nesting of operators is over the limit of 16384 levels");
    let in_brackets = format!("return {}x{};", "(".repeat(100), ("+ x".repeat(1000) + ")").repeat(100));
    assert_refused(cl, &[returning(&in_brackets)], "the nesting of operators");
    assert_refused(cl, &[format!("#if {}1\n#endif", "(".repeat(10 * EXTREME))], "over the limit of 192 MiB of stack");
}

fn refuses_deep_statements(cl: &Cl) {
    let sources = ["if (1); else ", "do "].map(|prefix| returning(&(prefix.repeat(EXTREME) + "return x;")));
    assert_refused(cl, &sources, "the nesting of statements is over the limit of 8192 levels");
}

fn refuses_deep_types(cl: &Cl) {
    let chain = |count, link: &dyn Fn(usize, usize) -> String| {
        format!("typedef char T0;\n{}kernel void k() {{ T{count} t = {{0}}; }}", joined(count, |i| link(i, i + 1)))
    };
    let structs = chain(EXTREME, &|inner, outer| format!("typedef struct {{ T{inner} a; }} T{outer};\n"));
    let arrays = chain(EXTREME, &|inner, outer| format!("typedef T{inner} T{outer}[1];\n"));
    assert_refused(
        cl,
        &[structs, arrays, returning(&format!("int a{};", "[1]".repeat(EXTREME)))],
        "the nesting of structs and arrays is over the limit of 255 levels",
    );
    let doubling = chain(40, &|inner, outer| format!("typedef struct {{ T{inner} a, b; }} T{outer};\n"));
    assert_refused(cl, &[doubling], "over the limit of 1048576 members");
}

fn refuses_deep_calls(cl: &Cl) {
    let chain = |count: usize, body: &dyn Fn(usize) -> String| {
        let functions = joined(count, |i| format!("int f{}(int x) {{ return {}; }}\n", i + 1, body(i)));
        format!("int f0(int x) {{ return x * x + 1; }}\n{functions}{}", returning(&format!("return f{count}(x);")))
    };
    assert_refused(
        cl,
        &[chain(2000, &|i| format!("f{i}(x)"))],
        "the nesting of calls is over the limit of 1024 levels",
    );
    assert_refused(cl, &[chain(40, &|i| format!("f{i}(f{i}(x))"))], "over the limit of 4294967296 instructions");
}

fn refuses_macros_that_multiply(cl: &Cl) {
    let nested = |name: &str| format!("{}x{}", format!("{name}(").repeat(60), ")".repeat(60));
    let to_nothing = joined(60, |i| format!("#define M{} M{i} M{i}\n", i + 1));
    let sources = [
        format!("#define M0\n{to_nothing}M60\n#if M60 M60 1\n#endif\n"),
        format!("#define TWICE(a) a a\n{}", returning(&nested("TWICE"))),
        format!("#define PASTE(a) a##a\n#define LONGER(a) PASTE(a)\n{}", returning(&nested("LONGER"))),
    ];
    assert_refused(cl, &sources, "the expansion of macros is over the limit of 8388608 tokens");
}
