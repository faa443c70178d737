//! Branches and loops. The builder must be at the end of an open block, and is left at the end of another.

use anywarp_llvm::Value;

use super::{Code, Expr};
use crate::flow::Flow;

impl<'b> Expr<'b> {
    /// Builds `then` to run only where this condition holds. Gives its results there, and `otherwise` elsewhere.
    pub fn branch<const N: usize>(self, otherwise: [Self; N], then: impl FnOnce() -> [Self; N]) -> [Self; N] {
        let builder = self.code.0;
        let (before, after) = (builder.block(), builder.new_block(""));
        let taken = builder.new_block("");
        builder.branch(self.value, taken, after);
        builder.move_to_end(taken);
        let results = then();
        let last = builder.block();
        builder.jump(after);
        builder.move_to_end(after);
        std::array::from_fn(|i| {
            self.code.of(builder.phi(results[i].ty(), &[(results[i].value, last), (otherwise[i].value, before)]))
        })
    }

    /// Builds `then` to run only where this condition holds.
    pub fn when<R>(self, then: impl FnOnce() -> R) -> R {
        let mut outcome = None;
        self.branch([], || {
            outcome = Some(then());
            []
        });
        outcome.expect("the branch was built")
    }
}

impl<'b> Code<'b> {
    /// A loop that runs at least once. `body` gives the next state and whether to go on. The result is the last state.
    pub fn repeat<const N: usize>(
        self,
        first: [Expr<'b>; N],
        body: impl FnOnce([Expr<'b>; N]) -> ([Expr<'b>; N], Expr<'b>),
    ) -> [Expr<'b>; N] {
        let typed = |values: &[Value<'b>]| std::array::from_fn(|i| self.of(values[i]));
        typed(&self.0.repeat(&first.map(|start| start.value), |state| {
            let (next, again) = body(typed(state));
            (again.value, next.map(|it| it.value).into())
        }))
    }

    /// Ends the block as unreachable, and goes on in one that nothing leads to.
    pub fn dead_end(self) {
        self.0.unreachable();
        self.0.move_to_end(self.0.new_block(""));
    }
}
