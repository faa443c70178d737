//! Types as one side lays them out, and the first difference between two of them.

use std::collections::{HashMap, HashSet};

use anywarp_llvm::{DebugKind, DebugType};

/// An index into [`Layouts`].
pub type LayoutId = usize;

#[derive(Default)]
pub struct Layouts(Vec<Layout>);

struct Layout {
    name: String,
    bits: u64,
    align_bits: u32,
    shape: Shape,
}

enum Shape {
    Scalar,
    Pointer(Option<LayoutId>),
    Array(Option<LayoutId>),
    Record(Vec<Member>),
    /// Only declared, so there is nothing to compare.
    Unknown,
}

struct Member {
    /// Empty for a base class.
    name: String,
    offset_bits: u64,
    bits: u64,
    layout: Option<LayoutId>,
}

#[derive(Default)]
pub struct Collector<'m> {
    pub layouts: Layouts,
    known: HashMap<DebugType<'m>, LayoutId>,
}

impl<'m> Collector<'m> {
    pub fn add(&mut self, ty: Option<DebugType<'m>>) -> Option<LayoutId> {
        let ty = ty?;
        if ty.kind() == DebugKind::Alias {
            return self.add(ty.base());
        }
        if let Some(&id) = self.known.get(&ty) {
            return Some(id);
        }
        // A record may point to itself, so it gets its number before its members do.
        let id = self.layouts.0.len();
        self.known.insert(ty, id);
        let (bits, align_bits) = (ty.size_in_bits(), ty.align_in_bits());
        self.layouts.0.push(Layout { name: ty.name(), bits, align_bits, shape: Shape::Unknown });
        self.layouts.0[id].shape = match ty.kind() {
            DebugKind::Scalar => Shape::Scalar,
            DebugKind::Pointer => Shape::Pointer(self.add(ty.base())),
            DebugKind::Array => Shape::Array(self.add(ty.base())),
            DebugKind::Record => Shape::Record(ty.members().into_iter().map(|member| self.member(member)).collect()),
            _ => Shape::Unknown,
        };
        Some(id)
    }

    fn member(&mut self, member: DebugType<'m>) -> Member {
        let layout = self.add(member.base());
        Member { name: member.name(), offset_bits: member.offset_in_bits(), bits: member.size_in_bits(), layout }
    }
}

impl Layouts {
    fn spelling(&self, id: Option<LayoutId>) -> String {
        let Some(layout) = id.map(|id| &self.0[id]) else { return "void".into() };
        match layout.shape {
            Shape::Pointer(target) => format!("{} *", self.spelling(target)),
            Shape::Array(element) => format!("{}[]", self.spelling(element)),
            _ if layout.name.is_empty() => "(lambda or unnamed type)".into(),
            _ => layout.name.clone(),
        }
    }

    fn describe(&self, member: Option<&Member>) -> String {
        let Some(member) = member else { return "nothing".into() };
        let place = if member.offset_bits % 8 == 0 {
            format!("byte {}", member.offset_bits / 8)
        } else {
            format!("bit {}", member.offset_bits)
        };
        format!("`{}` at {place}", format!("{} {}", self.spelling(member.layout), member.name).trim_end())
    }
}

pub struct Difference {
    /// Such as "field 2 of `Params`".
    pub place: String,
    pub host: String,
    pub device: String,
}

pub struct Comparison<'a> {
    host: &'a Layouts,
    device: &'a Layouts,
    visited: HashSet<(LayoutId, LayoutId)>,
}

impl<'a> Comparison<'a> {
    pub fn new(host: &'a Layouts, device: &'a Layouts) -> Self {
        Self { host, device, visited: HashSet::new() }
    }

    /// Looks through members, elements and pointers. `place` says what has the type.
    pub fn first_difference(&mut self, ids: [Option<LayoutId>; 2], place: &str) -> Option<Difference> {
        let [host_id, device_id] = [ids[0]?, ids[1]?];
        self.visited.insert((host_id, device_id)).then_some(())?;
        let (host, device) = (&self.host.0[host_id], &self.device.0[device_id]);
        let (same_kind, inner) = match (&host.shape, &device.shape) {
            (Shape::Unknown, _) | (_, Shape::Unknown) => return None,
            (Shape::Scalar, Shape::Scalar) => (host.name == device.name, None),
            // A reference has no size in debug information, and a pointer always has the same.
            (Shape::Pointer(a), Shape::Pointer(b)) => {
                return self.first_difference([*a, *b], &format!("what {place} points to"));
            }
            (Shape::Array(a), Shape::Array(b)) => {
                (true, self.first_difference([*a, *b], &format!("an element of {place}")))
            }
            (Shape::Record(a), Shape::Record(b)) => (true, self.members(a, b, &self.host.spelling(ids[0]))),
            _ => (false, None),
        };
        inner.or_else(|| {
            let describe = |layouts: &Layouts, id: LayoutId| {
                let Layout { bits, align_bits, .. } = layouts.0[id];
                let aligned = if align_bits == 0 { String::new() } else { format!(", aligned to {}", align_bits / 8) };
                format!("`{}` of {} bytes{aligned}", layouts.spelling(Some(id)), bits / 8)
            };
            (!same_kind || host.bits != device.bits || host.align_bits != device.align_bits).then(|| Difference {
                place: place.into(),
                host: describe(self.host, host_id),
                device: describe(self.device, device_id),
            })
        })
    }

    fn members(&mut self, host: &[Member], device: &[Member], record: &str) -> Option<Difference> {
        (0..host.len().max(device.len())).find_map(|index| {
            let (a, b) = (host.get(index), device.get(index));
            if let (Some(a), Some(b)) = (a, b)
                && a.name == b.name
            {
                let inner = self.first_difference([a.layout, b.layout], &format!("`{record}::{}`", a.name));
                if inner.is_some() || (a.offset_bits, a.bits) == (b.offset_bits, b.bits) {
                    return inner;
                }
            }
            let place = format!("field {} of `{record}`", index + 1);
            Some(Difference { place, host: self.host.describe(a), device: self.device.describe(b) })
        })
    }
}
