//! Finds the callers in a copy of the stack, as `perf record --call-graph dwarf` takes it.

use framehop::FrameAddress;
use linux_perf_data::linux_perf_event_reader::Regs;
use rustc_hash::FxHashMap;

use super::machine;
use super::place::Place;
use super::timeline::Addresses;
use super::unwind_tables::{Step, UnwindTables};
use crate::binaries::unwinding::{
    ADDRESS_BITS, Architecture, HopCache, LINK, Registers, StackCopy,
};

/// A copy of the largest size holds no more frames.
const MAX_FRAMES: usize = 8192;
/// One of framehop's caches holds 509 rules, which is too few for a real program.
const CACHES: usize = 32;

/// It remembers each place that it has met, so it belongs to one thread.
pub struct Unwinder<'a> {
    tables: &'a UnwindTables<'a>,
    /// With the number of its cache.
    steps: FxHashMap<Place, Option<(Step<'a>, usize)>>,
    caches: [HopCache; CACHES],
}

/// Which registers are restored for each caller.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Restored {
    Pointers,
    All,
}

/// A frame needs more registers than were restored.
struct TooFewRegisters;

impl<'a> Unwinder<'a> {
    pub fn new(tables: &'a UnwindTables) -> Self {
        Self {
            tables,
            steps: FxHashMap::default(),
            caches: Default::default(),
        }
    }

    /// Adds the places of a user's stack, innermost first.
    pub fn unwind(
        &mut self,
        sampled: &Regs,
        bytes: &[u8],
        addresses: &mut Addresses,
        places: &mut Vec<Place>,
    ) {
        let (architecture, before) = (self.tables.architecture, places.len());
        for restored in [Restored::Pointers, Restored::All] {
            let Some(registers) =
                machine::registers(architecture, sampled, restored == Restored::All)
            else {
                return;
            };
            let start = registers[architecture.pointers()[1]];
            let stack = StackCopy { start, bytes };
            places.truncate(before);
            if (self.walk(registers, restored, &stack, addresses, places)).is_ok() {
                return;
            }
        }
    }

    fn walk(
        &mut self,
        mut registers: Registers,
        restored: Restored,
        stack: &StackCopy,
        addresses: &mut Addresses,
        places: &mut Vec<Place>,
    ) -> Result<(), TooFewRegisters> {
        let architecture = self.tables.architecture;
        let ([frame, top, counter], mut has_called) = (architecture.pointers(), false);
        for depth in 0..MAX_FRAMES {
            let Some(place) = addresses.place(registers[counter].wrapping_sub(has_called.into()))
            else {
                places.extend((depth == 0).then(Place::default));
                break;
            };
            places.push(place);
            let Some((step, cache)) = remembered(&mut self.steps, self.tables, place) else {
                break;
            };
            let stepped = match &step.rules {
                Some(rules) if restored == Restored::All => {
                    // No call returns to a signal's frame, so its address is its own.
                    if let Some(last) = places.last_mut().filter(|_| rules.is_signal && has_called)
                    {
                        last.address = last.address.wrapping_add(1);
                    }
                    let caller = rules.caller(&registers, stack, architecture);
                    caller.map(|caller| registers = caller)
                }
                Some(rules) if rules.is_unusual => return Err(TooFewRegisters),
                None if step.is_python && registers[frame] != registers[top] => {
                    leave_python_stub(&mut registers, has_called, stack)
                }
                _ => {
                    let address = FrameAddress::from_return_address(step.address.wrapping_add(1))
                        .filter(|_| has_called)
                        .unwrap_or(FrameAddress::InstructionPointer(step.address));
                    (step.hopper).step(address, &mut registers, stack, &mut self.caches[*cache])
                }
            };
            if stepped.is_none() {
                break;
            }
            has_called = !step.rules.as_ref().is_some_and(|rules| rules.is_signal);
        }
        Ok(())
    }

    /// On AArch64 a function that calls nothing makes no frame, so frame pointers skip its caller.
    /// This gives the address that it returns to.
    pub fn skipped_caller(&mut self, innermost: Place, sampled: &Regs) -> Option<u64> {
        (self.tables.architecture == Architecture::Aarch64).then_some(())?;
        let (step, _) = remembered(&mut self.steps, self.tables, innermost)?;
        step.rules.as_ref()?.has_no_frame().then_some(())?;
        Some(sampled.get(LINK as u64)? & ADDRESS_BITS)
    }
}

/// Python 3.12's stub keeps no frame pointer. It sets one word aside while it makes its call.
fn leave_python_stub(registers: &mut Registers, has_called: bool, stack: &StackCopy) -> Option<()> {
    let [_, top, counter] = Architecture::X86_64.pointers();
    has_called.then_some(())?;
    registers[counter] = stack.word(registers[top].checked_add(8)?)?;
    registers[top] = registers[top].checked_add(16)?;
    Some(())
}

#[inline]
fn remembered<'a, 'b>(
    steps: &'b mut FxHashMap<Place, Option<(Step<'a>, usize)>>,
    tables: &'a UnwindTables<'a>,
    place: Place,
) -> Option<&'b (Step<'a>, usize)> {
    let cache = steps.len() % CACHES;
    let step = || Some((tables.step(place)?, cache));
    steps.entry(place).or_insert_with(step).as_ref()
}
