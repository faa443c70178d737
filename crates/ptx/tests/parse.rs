use anywarp_ptx::Operand::{self, Address, Double, Integer, Name, Not, Offset, Pair, Part, Single, Sink, Vector};
use anywarp_ptx::{Class, Guard, Instruction, Statement, Type, parse};

fn instruction(source: &str) -> Instruction<'_> {
    match &parse(source).unwrap()[..] {
        [Statement::Instruction(instruction)] => instruction.clone(),
        other => panic!("not one instruction: {other:?}"),
    }
}

#[test]
fn guard_modifiers_and_span() {
    let source = " /* a */ @!p ld.global.L2::128B.v2.u64 {a, _}, [b]; // c";
    let parsed = instruction(source);
    assert_eq!(parsed.guard, Some(Guard { predicate: "p", negated: true }));
    assert_eq!((parsed.opcode, &parsed.modifiers[..]), ("ld", &["global", "L2::128B", "v2", "u64"][..]));
    assert_eq!(parsed.span.text(source), "@!p ld.global.L2::128B.v2.u64 {a, _}, [b];");
}

#[test]
fn operands() {
    let cases: [(&str, Operand<'_>); 13] = [
        ("r|p", Pair(Box::new(Name("r")), Box::new(Name("p")))),
        ("{%r1, _}", Vector(vec![Name("%r1"), Sink])),
        ("[a + 4 * 8 + -2]", Address(vec![Offset(Box::new(Name("a")), 30)])),
        ("[t, {x}]", Address(vec![Name("t"), Vector(vec![Name("x")])])),
        ("%tid.x", Part("%tid", "x")),
        ("!p", Not(Box::new(Name("p")))),
        ("0xFFffFFffFFffFFffU", Integer(-1)),
        ("010 + 0b11", Integer(11)),
        ("(0xF0 & 0xCC) | ~0xAA & 0xFF", Integer(0xD5)),
        ("WARP_SZ > 16 ? 1 << 4 : 0", Integer(16)),
        ("-0f3F800000", Single((-1.0_f32).to_bits())),
        ("0d3FF0000000000000", Double(1.0_f64.to_bits())),
        ("2.5e-1", Double(0.25_f64.to_bits())),
    ];
    for (text, expected) in cases {
        assert_eq!(instruction(&format!("op {text};")).operands, [expected], "{text}");
    }
}

#[test]
fn scopes_declarations_and_labels() {
    let parsed = parse("{ .pragma \"nounroll\"; .shared .align 8 .b8 r<4>, tile[2][3]; again: bra again; }").unwrap();
    let [Statement::Open, Statement::Declaration(declared), Statement::Label("again"), _, Statement::Close] =
        &parsed[..]
    else {
        panic!("{parsed:?}")
    };
    assert_eq!((&declared.modifiers[..], declared.align), (&["shared", "b8"][..], Some(8)));
    assert_eq!((declared.variables[0].count, &declared.variables[1].extents[..]), (Some(4), &[2, 3][..]));
}

#[test]
fn errors_point_at_their_cause() {
    let deep = format!("mov a, {};", "(".repeat(10_000));
    for (source, message, text) in [
        ("add.u32 a, b c;", "expected `;`, found `c`", "c"),
        ("add.u32 a, b", "expected `;` before the end", ""),
        ("mov a, 1 / 0;", "`/` does not apply to these operands", "/"),
        ("mov a, 0xZ;", "`0xZ` is not PTX", "0xZ"),
        ("mov é, 1;", "`é` is not PTX", "é"),
        (&deep, "an operand is nested more than 64 deep", "("),
    ] {
        let error = parse(source).unwrap_err();
        assert_eq!((error.message.as_str(), error.span.text(source)), (message, text));
    }
}

#[test]
fn types() {
    assert_eq!(Type::from_name("bf16x2"), Some(Type { class: Class::BFloat, bits: 16, count: 2 }));
    assert_eq!(Type::from_name("pred"), Some(Type::PREDICATE));
    assert_eq!(Type::from_name("u24"), None);
    assert_eq!(Type::from_name("x2"), None);
}

#[test]
fn random_text_gives_a_tree_or_an_error_within_the_text() {
    let words: Vec<&str> = "mov ld .u32 .reg .align .pragma .v4 %r1 a _ $L 0 -1 63 64 9223372036854775807 0x 0xffffffffffffffff \
        0f3F800000 0d 0b 08 1e 1e999 1.5 1U WARP_SZ , , , ; ; ; : :: @ ! ~ ? { } [ ] ( ) < > << >> | + - * / % = \" /* */ // \n é \0"
        .split(' ')
        .collect();
    let (mut random, mut accepted) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..100_000 {
        let mut source = String::from(["", "mov a, ", ".reg .u32 a", "mov a, 1 "][random.usize(..4)]);
        for _ in 0..random.usize(..8) {
            source.extend([words[random.usize(..words.len())], [" ", ""][random.usize(..2)]]);
        }
        source += [";", ""][random.usize(..2)];
        match parse(&source) {
            Ok(_) => accepted += 1,
            Err(error) => assert!(source.contains(error.span.text(&source)) && !error.message.is_empty(), "{source:?}"),
        }
    }
    assert!(accepted > 5000, "{accepted}");
}
