//! Structured control flow for generated code.

use anywarp_llvm::{Builder, IntPredicate, Value};

pub trait Flow<'m> {
    fn when(&self, condition: Value<'m>, then: impl FnOnce()) {
        self.when_else(condition, then, || {});
    }

    fn when_else(&self, condition: Value<'m>, then: impl FnOnce(), otherwise: impl FnOnce()) {
        fn valueless<'m>(side: impl FnOnce()) -> Vec<Value<'m>> {
            side();
            Vec::new()
        }
        self.either(condition, || valueless(then), || valueless(otherwise));
    }

    /// Gives the values of whichever side ran.
    fn either(
        &self,
        condition: Value<'m>,
        then: impl FnOnce() -> Vec<Value<'m>>,
        otherwise: impl FnOnce() -> Vec<Value<'m>>,
    ) -> Vec<Value<'m>>;

    /// Runs `body` until it gives false. It maps the values that one iteration passes to the next, and the last are
    /// the result.
    fn repeat(
        &self,
        start: &[Value<'m>],
        body: impl FnOnce(&[Value<'m>]) -> (Value<'m>, Vec<Value<'m>>),
    ) -> Vec<Value<'m>>;

    /// Runs `body` for each number below `count`, which is not zero.
    fn count_to(&self, count: Value<'m>, body: impl FnOnce(Value<'m>));

    fn is_nonzero(&self, value: Value<'m>) -> Value<'m>;

    /// A local that holds `value` from here on.
    fn variable(&self, value: Value<'m>) -> Value<'m>;

    /// The value of a local.
    fn get(&self, local: Value<'m>) -> Value<'m>;
}

impl<'m> Flow<'m> for Builder<'m> {
    fn either(
        &self,
        condition: Value<'m>,
        then: impl FnOnce() -> Vec<Value<'m>>,
        otherwise: impl FnOnce() -> Vec<Value<'m>>,
    ) -> Vec<Value<'m>> {
        if let Some(known) = condition.as_unsigned() {
            return if known != 0 { then() } else { otherwise() };
        }
        let [after, second, first] = [(); 3].map(|()| self.new_block(""));
        self.branch(condition, first, second);
        self.move_to_end(first);
        let (first_values, first_end) = (then(), self.block());
        self.jump(after);
        self.move_to_end(second);
        let (second_values, second_end) = (otherwise(), self.block());
        self.jump(after);
        self.move_to_end(after);
        let merge = |(first, second): (Value<'m>, _)| self.phi(first.ty(), &[(first, first_end), (second, second_end)]);
        first_values.into_iter().zip(second_values).map(merge).collect()
    }

    fn repeat(
        &self,
        start: &[Value<'m>],
        body: impl FnOnce(&[Value<'m>]) -> (Value<'m>, Vec<Value<'m>>),
    ) -> Vec<Value<'m>> {
        let before = self.block();
        let [after, top] = [(); 2].map(|()| self.new_block(""));
        self.jump(top);
        self.move_to_end(top);
        let carried: Vec<Value<'m>> = start.iter().map(|&value| self.phi(value.ty(), &[(value, before)])).collect();
        let (again, next) = body(&carried);
        carried.iter().zip(&next).for_each(|(phi, &value)| phi.add_incoming(value, self.block()));
        self.branch(again, top, after);
        self.move_to_end(after);
        next
    }

    fn count_to(&self, count: Value<'m>, body: impl FnOnce(Value<'m>)) {
        self.repeat(&[count.ty().zero()], |carried| {
            body(carried[0]);
            let next = self.add(carried[0], count.ty().constant(1));
            next.set_no_wrap(anywarp_llvm::NoWrap { signed: true, unsigned: true });
            (self.icmp(IntPredicate::Ne, next, count), vec![next])
        });
    }

    fn is_nonzero(&self, value: Value<'m>) -> Value<'m> {
        self.icmp(IntPredicate::Ne, value, value.ty().zero())
    }

    fn variable(&self, value: Value<'m>) -> Value<'m> {
        let local = self.local(value.ty());
        self.store(value, local);
        local
    }

    fn get(&self, local: Value<'m>) -> Value<'m> {
        self.load(local.allocated_type(), local)
    }
}
