//! C expressions as text, each with its type, so that casts and brackets appear only where they are needed.

use std::fmt;

use crate::targets::opencl::spaces::Space;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CType {
    Bool,
    /// `bits` is 8, 16, 32 or 64.
    Int {
        bits: u32,
        signed: bool,
    },
    Float,
    Double,
    /// A pointer to `char`.
    Pointer(Space),
    Vector {
        element: &'static str,
        lanes: u64,
    },
}

impl CType {
    pub const UINT: Self = Self::Int { bits: 32, signed: false };
    pub const ULONG: Self = Self::Int { bits: 64, signed: false };
    pub const LONG: Self = Self::Int { bits: 64, signed: true };

    /// The type in which C computes with an integer of this width.
    pub fn promoted(bits: u32, signed: bool) -> Self {
        Self::Int { bits: if bits <= 32 { 32 } else { 64 }, signed }
    }

    pub fn scalar_name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::Int { bits, signed } => {
                let name = ["uchar", "ushort", "uint", "ulong"][bits.ilog2() as usize - 3];
                &name[usize::from(signed)..]
            }
            Self::Float => "float",
            Self::Double => "double",
            Self::Pointer(_) | Self::Vector { .. } => unreachable!("{self:?} is no scalar"),
        }
    }

    pub fn declare(self, name: &str) -> String {
        if matches!(self, Self::Pointer(_)) { format!("{self}{name}") } else { format!("{self} {name}") }
    }
}

impl fmt::Display for CType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pointer(space) => write!(formatter, "{space} char *"),
            Self::Vector { element, lanes } => write!(formatter, "{element}{lanes}"),
            _ => formatter.write_str(self.scalar_name()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    Integer(i64),
    /// A name, a call or a subscript.
    Primary,
    Prefixed,
    Infix,
    /// Of integers, with the place of its operator.
    Comparison(usize),
}

#[derive(Clone, Debug)]
pub struct Text {
    text: String,
    pub ty: CType,
    form: Form,
}

impl fmt::Display for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

impl Text {
    pub fn primary(text: impl Into<String>, ty: CType) -> Self {
        Self { text: text.into(), ty, form: Form::Primary }
    }

    pub fn prefixed(text: String, ty: CType) -> Self {
        Self { text, ty, form: Form::Prefixed }
    }

    pub fn compound(text: String, ty: CType) -> Self {
        Self { text, ty, form: Form::Infix }
    }

    /// `value`, cut to the width of `ty`.
    pub fn integer(value: i64, ty: CType) -> Self {
        let CType::Int { bits, signed } = ty else { return Self::primary(format!("{}", value != 0), CType::Bool) };
        let spare = 64 - bits;
        let value = if signed { value << spare >> spare } else { ((value as u64) << spare >> spare) as i64 };
        let suffix = [["U", ""], ["UL", "L"]][usize::from(bits == 64)][usize::from(signed || bits < 32)];
        let text = match value {
            _ if signed && bits >= 32 && value == i64::MIN >> spare => format!("{ty}_MIN").to_uppercase(),
            -0xffff..0 if signed => format!("{value}{suffix}"),
            0..0x10000 => format!("{value}{suffix}"),
            ..0 if signed => format!("-{:#x}{suffix}", value.unsigned_abs()),
            _ => format!("{value:#x}{suffix}"),
        };
        Self { text, ty, form: Form::Integer(value) }
    }

    pub fn call(name: &str, arguments: &[Self], ty: CType) -> Self {
        let arguments: Vec<&str> = arguments.iter().map(|argument| argument.text.as_str()).collect();
        Self::primary(format!("{name}({})", arguments.join(", ")), ty)
    }

    pub fn len(&self) -> usize {
        self.text.len()
    }

    /// As it must be written beside an operator.
    pub fn operand(&self) -> String {
        if matches!(self.form, Form::Infix | Form::Comparison(_)) {
            format!("({})", self.text)
        } else {
            self.text.clone()
        }
    }

    pub fn prefix(&self, operator: &str) -> Self {
        let operand = if self.text.starts_with('-') { format!("({self})") } else { self.operand() };
        Self::prefixed(format!("{operator}{operand}"), self.ty)
    }

    pub fn infix(&self, operator: &str, right: &Self) -> Self {
        Self::compound(format!("{} {operator} {}", self.operand(), right.operand()), self.ty)
    }

    pub fn compare(&self, operator: &str, right: &Self) -> Self {
        self.infix(operator, right).typed(CType::Bool)
    }

    pub fn compare_integers(&self, operator: &str, right: &Self) -> Self {
        Self { form: Form::Comparison(self.operand().len() + 1), ..self.compare(operator, right) }
    }

    pub fn negated(&self) -> Self {
        const OPPOSITES: [&str; 6] = ["==", "!=", "<", ">=", ">", "<="];
        if let Form::Comparison(place) = self.form
            && let (left, rest) = self.text.split_at(place)
            && let Some((operator, right)) = rest.split_once(' ')
            && let Some(index) = OPPOSITES.iter().position(|known| *known == operator)
        {
            return Self { text: format!("{left}{} {right}", OPPOSITES[index ^ 1]), ..*self };
        }
        match self.text.strip_prefix('!') {
            Some(plain) if self.form == Form::Prefixed => Self::prefixed(plain.into(), self.ty),
            _ => self.prefix("!"),
        }
    }

    pub fn pick(&self, then: &Self, otherwise: &Self) -> Self {
        Self::compound(format!("{} ? {} : {}", self.operand(), then.operand(), otherwise.operand()), then.ty)
    }

    /// The same text, which is known to have a value of another type.
    pub fn typed(self, ty: CType) -> Self {
        Self { ty, ..self }
    }

    pub fn cast(self, ty: CType) -> Self {
        match (self.form, ty) {
            _ if self.ty == ty => self,
            (Form::Integer(value), CType::Int { .. }) => Self::integer(value, ty),
            _ => Self::prefixed(format!("({ty}){}", self.operand()), ty),
        }
    }

    /// For an assignment, which converts between integers by itself.
    pub fn assigned_to(self, ty: CType) -> Self {
        if matches!((self.ty, ty), (CType::Int { .. }, CType::Int { .. })) { self } else { self.cast(ty) }
    }
}
