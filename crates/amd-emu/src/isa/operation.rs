//! Finds the operation that a stem names.

use super::number::{Lanes, Type, U16, U32, U64, real};
use super::{float, integer};

pub const MOST_SOURCES: usize = 5;

/// A function of wide values.
pub trait Function: Send + Sync {
    fn arity(&self) -> usize;
    fn one(&self, sources: &[i64; MOST_SOURCES]) -> i64;
    fn all(&self, sources: &[Lanes; MOST_SOURCES], results: &mut Lanes);
}

pub type Meaning = Box<dyn Function>;

struct Closure<F, const N: usize>(F);

impl<F: Fn([i64; N]) -> i64 + Send + Sync, const N: usize> Function for Closure<F, N> {
    fn arity(&self) -> usize {
        N
    }

    fn one(&self, sources: &[i64; MOST_SOURCES]) -> i64 {
        self.0(std::array::from_fn(|index| sources[index]))
    }

    fn all(&self, sources: &[Lanes; MOST_SOURCES], results: &mut Lanes) {
        for (lane, result) in results.iter_mut().enumerate() {
            *result = self.0(std::array::from_fn(|index| sources[index][lane]));
        }
    }
}

pub fn of<const N: usize>(function: impl Fn([i64; N]) -> i64 + Send + Sync + 'static) -> Meaning {
    Box::new(Closure(function))
}

pub struct Operation {
    pub meaning: Meaning,
    pub result: Type,
    pub sources: Vec<Type>,
    /// The carry or overflow, for the forms that give one.
    pub flag: Option<Meaning>,
}

/// Other names for a stem, in other units or on other architectures.
const ALIASES: [(&str, &[&str]); 19] = [
    ("mov", &["movk", "sext", "accvgpr_read", "accvgpr_write", "accvgpr_mov"]),
    ("add", &["addk"]),
    ("addc", &["add_ci"]),
    ("subb", &["sub_ci"]),
    ("mul", &["mul_lo", "mulk"]),
    ("mad", &["mac", "madak", "madmk"]),
    ("fma", &["fmac", "fmaak", "fmamk"]),
    ("mul_legacy", &["mul_dx9_zero"]),
    ("fma_legacy", &["fma_dx9_zero", "fmac_dx9_zero", "fmac_legacy"]),
    ("andn1", &["and_not0"]),
    ("andn2", &["and_not1"]),
    ("orn1", &["or_not0"]),
    ("orn2", &["or_not1"]),
    ("brev", &["bfrev"]),
    ("ctz", &["ff1", "ffbl"]),
    ("clz", &["cls", "flbit", "ffbh"]),
    ("cvt_floor", &["cvt_flr"]),
    ("cvt_nearest", &["cvt_rpi"]),
    ("swap", &["wrxchg", "storexchg"]),
];

/// Words of a stem that leave the result alone: they tell of a carry, or set it apart from a later variant.
const REMARKS: [&str; 5] = ["co", "nc", "num", "iflag", "rtn"];

pub fn canonical(stem: &str) -> String {
    let stem = stem.split('_').filter(|word| !REMARKS.contains(word)).collect::<Vec<&str>>().join("_");
    ALIASES.iter().find(|(_, aliases)| aliases.contains(&stem.as_str())).map_or(stem, |(name, _)| (*name).into())
}

impl Operation {
    /// The first of `types` is the result's, and the last is the sources'.
    pub fn named(stem: &str, types: &[Type]) -> Option<Self> {
        let (result, ty) = (*types.first()?, *types.last()?);
        let stem = canonical(stem);
        let meaning = match stem.strip_prefix("cmp_") {
            Some(predicate) => comparison(predicate, ty)?,
            None if types.iter().any(|ty| ty.is_float()) => float::meaning(&stem, result, ty)?,
            None => integer::meaning(&stem, ty)?,
        };
        let count = if ty.bits() == 16 { Type::Signed(16) } else { Type::Signed(32) };
        let sources = match stem.as_str() {
            "lshl" | "lshr" | "ashr" | "ldexp" | "trig_preop" | "bitcmp0" | "bitcmp1" | "scalar_bfe" => vec![ty, count],
            "lshl_add" => vec![ty, count, ty],
            // These take whole registers, whatever the type of their elements or of their result.
            "bfm" | "sad" | "sad_hi" | "msad" | "lerp" | "sat_pk" => vec![U32; meaning.arity()],
            _ if stem.starts_with("pack_") => vec![U32; 2],
            "bitset0" | "bitset1" => vec![U32, ty],
            "mad" => vec![ty, ty, result],
            "cndmask" | "cselect" => vec![ty, ty, U32],
            "cmp_class" => vec![Type::Unsigned(ty.bits()), count],
            _ => vec![ty; meaning.arity()],
        };
        let result = match stem.as_str() {
            "sad" | "sad_hi" | "msad" | "lerp" | "cvt_pk_rtz" | "bitcmp0" | "bitcmp1" => U32,
            "sat_pk" => U16,
            _ if stem.starts_with("cmp_") => U32,
            _ => result,
        };
        let flag = if ty.is_float() { float::flag(&stem, ty) } else { integer::flag(&stem, result) };
        Some(Self { meaning, result, sources, flag })
    }
}

/// The place of a predicate in this list has a bit for each of: less, equal, greater and unordered.
const PREDICATES: [&str; 16] =
    ["f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "t"];

fn comparison(predicate: &str, ty: Type) -> Option<Meaning> {
    let predicate = match predicate {
        "class" => return Some(of(move |[raw, classes]| classes >> float::class(raw, ty) & 1)),
        "ne" => "lg",
        "tru" => "t",
        other => other,
    };
    let truths = PREDICATES.iter().position(|name| *name == predicate)?;
    let [less, equal, greater, unordered] = [1, 2, 4, 8].map(|bit| truths & bit != 0);
    let bias = if ty == U64 { i64::MIN } else { 0 };
    Some(if ty.is_float() {
        of(move |[a, b]| {
            let (a, b) = (real(a), real(b));
            (less & (a < b) | equal & (a == b) | greater & (a > b) | unordered & (a.is_nan() | b.is_nan())).into()
        })
    } else {
        of(move |[a, b]| (less & (a ^ bias < b ^ bias) | equal & (a == b) | greater & (a ^ bias > b ^ bias)).into())
    })
}
