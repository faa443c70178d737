//! The operations of a GPU thread that LLVM IR lacks. Lowering leaves no others, and each target implements these.

use anywarp_llvm::{AttributePlace, Builder, Function, Module, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Axis {
    X,
    Y,
    Z,
}

impl Axis {
    pub const ALL: [Self; 3] = [Self::X, Self::Y, Self::Z];
}

/// A warp operation's first operand is the mask of lanes that take part. It waits for those that have not exited.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Primitive {
    /// `() -> i32`
    ThreadIndex(Axis),
    /// `() -> i32`
    BlockIndex(Axis),
    /// `() -> i32`
    BlockSize(Axis),
    /// `() -> i32`
    GridSize(Axis),
    /// `() -> i32`: the thread's place in its warp.
    Lane,
    /// `() -> ptr`: the start of the block's shared memory.
    SharedBase,
    /// `() -> i32`: the bytes of static shared memory.
    StaticSharedBytes,
    /// `() -> i32`
    DynamicSharedBytes,
    /// `() -> ptr`: the target's description of the launch, such as [`anywarp_image::cpu_abi::Launch`].
    Launch,
    /// `()`: waits for every thread of the block that has not exited.
    Barrier,
    /// `(i1) -> i32`: a barrier that counts the threads that passed true.
    BarrierCount,
    /// `(mask)`
    WarpSync,
    /// `(mask, i32 value, i32 lane) -> i32`: the value that `lane` (0 to 31) passed. Any value if it takes no part.
    Shuffle,
    /// `(mask, i1) -> i32`: the lanes of the mask that passed true.
    Ballot,
    /// `(mask, i64) -> i32`: the lanes of the mask that passed the same value as this one.
    Match,
    /// `() -> i32`: the lanes of the warp that are running this together.
    ActiveMask,
    /// `()`: a hint that the thread is waiting.
    Pause,
    /// `()`: ends the thread, from any depth of calls.
    Exit,
    /// `()`: ends the kernel with an error.
    Trap,
    /// `(ptr message, ptr file, i32 line, ptr function)`: reports, and ends the kernel with an error.
    AssertFailed,
    /// `(ptr format, ptr arguments) -> i32`, as CUDA's `vprintf`.
    Printf,
    /// `(i64) -> ptr`
    Malloc,
    /// `(ptr)`
    Free,
    /// `() -> i64`: a monotonic clock.
    Nanoseconds,
}

const NAMES: &[(Primitive, &str)] = {
    use Axis::*;
    use Primitive::*;
    &[
        (ThreadIndex(X), "thread.x"),
        (ThreadIndex(Y), "thread.y"),
        (ThreadIndex(Z), "thread.z"),
        (BlockIndex(X), "block.x"),
        (BlockIndex(Y), "block.y"),
        (BlockIndex(Z), "block.z"),
        (BlockSize(X), "block_size.x"),
        (BlockSize(Y), "block_size.y"),
        (BlockSize(Z), "block_size.z"),
        (GridSize(X), "grid_size.x"),
        (GridSize(Y), "grid_size.y"),
        (GridSize(Z), "grid_size.z"),
        (Lane, "lane"),
        (SharedBase, "shared_base"),
        (StaticSharedBytes, "static_shared_bytes"),
        (DynamicSharedBytes, "dynamic_shared_bytes"),
        (Launch, "launch"),
        (Barrier, "barrier"),
        (BarrierCount, "barrier_count"),
        (WarpSync, "warp_sync"),
        (Shuffle, "shuffle"),
        (Ballot, "ballot"),
        (Match, "match"),
        (ActiveMask, "active_mask"),
        (Pause, "pause"),
        (Exit, "exit"),
        (Trap, "trap"),
        (AssertFailed, "assert_failed"),
        (Printf, "printf"),
        (Malloc, "malloc"),
        (Free, "free"),
        (Nanoseconds, "nanoseconds"),
    ]
};

const PREFIX: &str = "anywarp.";

/// Values of LLVM's `memory` attribute.
const NO_MEMORY: u64 = 0;
const INACCESSIBLE_MEMORY: u64 = 0b1100;

impl Primitive {
    pub fn all() -> impl Iterator<Item = Self> {
        NAMES.iter().map(|(primitive, _)| *primitive)
    }

    /// The primitive that `instruction` calls.
    pub fn of(instruction: Value<'_>) -> Option<Self> {
        let name = instruction.callee()?.name();
        let name = name.strip_prefix(PREFIX)?;
        NAMES.iter().find(|(_, known)| *known == name).map(|(primitive, _)| *primitive)
    }

    pub fn call<'m>(self, builder: &Builder<'m>, arguments: &[Value<'m>]) -> Value<'m> {
        builder.call(self.declare(builder.module()), arguments)
    }

    /// Every call of this primitive in the module.
    pub fn calls<'m>(self, module: &'m Module<'m>) -> Vec<Value<'m>> {
        module.function(&self.name()).map_or_else(Vec::new, Function::calls)
    }

    /// Whether it only tells a thread where it is, so that it can be repeated or moved freely.
    pub fn is_query(self) -> bool {
        use Primitive::*;
        matches!(self, ThreadIndex(_) | BlockIndex(_) | BlockSize(_) | GridSize(_) | Lane)
            || matches!(self, SharedBase | StaticSharedBytes | DynamicSharedBytes | Launch)
    }

    pub fn is_barrier(self) -> bool {
        matches!(self, Self::Barrier | Self::BarrierCount)
    }

    /// Whether it waits for the lanes of a mask.
    pub fn is_collective(self) -> bool {
        matches!(self, Self::WarpSync | Self::Shuffle | Self::Ballot | Self::Match)
    }

    pub fn name(self) -> String {
        let (_, name) = NAMES.iter().find(|(primitive, _)| *primitive == self).expect("every primitive has a name");
        format!("{PREFIX}{name}")
    }

    pub fn declare<'m>(self, module: &'m Module<'m>) -> Function<'m> {
        module.function(&self.name()).unwrap_or_else(|| {
            let function = module.add_function(&self.name(), self.signature(module));
            for (name, value) in self.attributes() {
                function.add_attribute(AttributePlace::Function, module.attribute(name, value));
            }
            function
        })
    }

    fn signature<'m>(self, module: &'m Module<'m>) -> Type<'m> {
        use Primitive::*;
        let (void, pointer) = (module.void(), module.pointer(0));
        let [flag, word, long] = [1, 32, 64].map(|bits| module.int(bits));
        match self {
            ThreadIndex(_) | BlockIndex(_) | BlockSize(_) | GridSize(_) | Lane => word.function(&[]),
            StaticSharedBytes | DynamicSharedBytes | ActiveMask => word.function(&[]),
            SharedBase | Launch => pointer.function(&[]),
            Barrier | Pause | Exit | Trap => void.function(&[]),
            BarrierCount => word.function(&[flag]),
            WarpSync => void.function(&[word]),
            Shuffle => word.function(&[word, word, word]),
            Ballot => word.function(&[word, flag]),
            Match => word.function(&[word, long]),
            AssertFailed => void.function(&[pointer, pointer, word, pointer]),
            Printf => word.function(&[pointer, pointer]),
            Malloc => pointer.function(&[long]),
            Free => void.function(&[pointer]),
            Nanoseconds => long.function(&[]),
        }
    }

    fn attributes(self) -> Vec<(&'static str, u64)> {
        use Primitive::*;
        let mut attributes = vec![("nounwind", 0)];
        match self {
            _ if self.is_query() => attributes.extend([("memory", NO_MEMORY), ("speculatable", 0), ("willreturn", 0)]),
            Barrier | BarrierCount | WarpSync => attributes.push(("convergent", 0)),
            // These exchange values but order no memory.
            Shuffle | Ballot | Match | ActiveMask => {
                attributes.extend([("convergent", 0), ("memory", INACCESSIBLE_MEMORY)]);
            }
            Exit | Trap | AssertFailed => attributes.push(("noreturn", 0)),
            _ => {}
        }
        attributes
    }
}
