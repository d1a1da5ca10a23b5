//! A binary's call frame information: for each instruction, how to find the caller's registers.
//!
//! framehop follows only the stack and frame pointers, and guesses where a rule needs more. That
//! loses the callers of a signal handler, of the dynamic linker, and of a function that realigns
//! its stack, so such rules are followed here.

use std::sync::Arc;

use addr2line::gimli::{
    AArch64, BaseAddresses, CfaRule, CieOrFde, DebugFrame, EhFrame, Encoding, EndianSlice,
    EvaluationResult, Expression, LittleEndian, Register, RegisterRule, UnwindContext,
    UnwindExpression, UnwindSection, Value, Vendor,
};

use super::machine::{ADDRESS_BITS, Architecture, Registers, StackCopy};

/// An expression could loop.
const MAX_OPERATIONS: u32 = 200;

type Bytes<'a> = EndianSlice<'a, LittleEndian>;

/// `.eh_frame` or `.debug_frame`.
pub struct FrameSection {
    pub bytes: Arc<[u8]>,
    /// Given for `.eh_frame`, which is loaded.
    pub address: Option<u64>,
    architecture: Architecture,
    /// Each function's first address and the offset of its entry, by address.
    entries: Vec<(u64, usize)>,
}

/// What holds at one instruction.
pub struct FrameRules {
    bytes: Arc<[u8]>,
    encoding: Encoding,
    frame_address: CfaRule<usize>,
    saved: Vec<(Register, RegisterRule<usize>)>,
    return_address: Register,
    /// How many bytes of its function come before the instruction.
    pub offset: u64,
    /// The kernel made this frame, and its caller was interrupted and made no call.
    pub is_signal: bool,
    /// framehop cannot follow it.
    pub is_unusual: bool,
}

/// Runs the same code on either kind of section.
macro_rules! with_section {
    ($owner:expr, |$section:ident| $body:expr) => {{
        let vendor = match $owner.architecture {
            Architecture::X86_64 => Vendor::Default,
            Architecture::Aarch64 => Vendor::AArch64,
        };
        if $owner.address.is_some() {
            let mut $section = EhFrame::new(&$owner.bytes, LittleEndian);
            $section.set_vendor(vendor);
            $body
        } else {
            let mut $section = DebugFrame::new(&$owner.bytes, LittleEndian);
            $section.set_vendor(vendor);
            $body
        }
    }};
}

impl FrameSection {
    pub fn new(bytes: Arc<[u8]>, address: Option<u64>, architecture: Architecture) -> Self {
        let mut new = Self {
            bytes,
            address,
            architecture,
            entries: Vec::new(),
        };
        new.entries = with_section!(new, |section| new.list(&section));
        new
    }

    pub fn rules(&self, address: u64) -> Option<FrameRules> {
        with_section!(self, |section| self.rules_in(&section, address))
    }

    fn bases(&self) -> BaseAddresses {
        BaseAddresses::default().set_eh_frame(self.address.unwrap_or(0))
    }

    fn list<'a, S: UnwindSection<Bytes<'a>>>(&self, section: &S) -> Vec<(u64, usize)> {
        let (bases, mut listed) = (self.bases(), Vec::new());
        let mut entries = section.entries(&bases);
        while let Ok(Some(entry)) = entries.next() {
            if let CieOrFde::Fde(entry) = entry
                && let Ok(entry) = entry.parse(S::cie_from_offset)
            {
                listed.push((entry.initial_address(), entry.offset()));
            }
        }
        listed.sort_unstable();
        listed
    }

    fn rules_in<'a, S>(&self, section: &S, address: u64) -> Option<FrameRules>
    where
        S: UnwindSection<Bytes<'a>>,
    {
        let next = self.entries.partition_point(|&(start, _)| start <= address);
        let (bases, &(_, offset)) = (self.bases(), self.entries[..next].last()?);
        let entry = (section.fde_from_offset(&bases, offset.into(), S::cie_from_offset)).ok()?;
        let mut context = UnwindContext::new();
        let row = (entry.unwind_info_for_address(section, &bases, &mut context, address)).ok()?;
        let [frame_pointer, stack_pointer, _] = self.architecture.pointers();
        let return_address = entry.cie().return_address_register();
        let has_usual_base = matches!(row.cfa(), CfaRule::RegisterAndOffset { register, .. }
            if [frame_pointer, stack_pointer].contains(&register.0.into()));
        let is_usual = |register| {
            use RegisterRule::{Offset, SameValue, Undefined};
            matches!(
                row.register(register),
                None | Some(Undefined | SameValue | Offset(_))
            )
        };
        let is_signed = self.architecture == Architecture::Aarch64
            && row.register(AArch64::RA_SIGN_STATE).is_some();
        Some(FrameRules {
            bytes: self.bytes.clone(),
            encoding: entry.cie().encoding(),
            frame_address: row.cfa().clone(),
            saved: row.registers().cloned().collect(),
            return_address,
            offset: address.wrapping_sub(entry.initial_address()),
            is_signal: entry.is_signal_trampoline(),
            is_unusual: is_signed
                || !has_usual_base
                || !is_usual(return_address)
                || !is_usual(Register(frame_pointer as u16)),
        })
    }
}

impl FrameRules {
    fn rule(&self, register: Register) -> &RegisterRule<usize> {
        let saved = self.saved.iter().find(|(own, _)| *own == register);
        saved.map_or(&RegisterRule::SameValue, |(_, rule)| rule)
    }

    /// The return address is still in the register that the call put it in.
    pub fn has_no_frame(&self) -> bool {
        *self.rule(self.return_address) == RegisterRule::SameValue
    }

    /// It is the frame in which a thread starts.
    pub fn is_outermost(&self) -> bool {
        *self.rule(self.return_address) == RegisterRule::Undefined
    }

    /// Whether the frame can be found only through this register.
    pub fn rests_on(&self, wanted: usize) -> bool {
        matches!(self.frame_address, CfaRule::RegisterAndOffset { register, .. }
            if usize::from(register.0) == wanted)
    }

    /// The registers of the caller, if there is one.
    pub fn caller(
        &self,
        own: &Registers,
        stack: &StackCopy,
        architecture: Architecture,
    ) -> Option<Registers> {
        let get = |register: Register| own.get(usize::from(register.0)).copied();
        let evaluate = |expression: &_, first| self.evaluate(expression, first, own, stack);
        let frame = match &self.frame_address {
            CfaRule::RegisterAndOffset { register, offset } => {
                get(*register)?.wrapping_add_signed(*offset)
            }
            CfaRule::Expression(expression) => evaluate(expression, None)?,
        };
        let restore = |register, rule: &RegisterRule<usize>| match rule {
            RegisterRule::SameValue => get(register),
            RegisterRule::Offset(offset) => stack.word(frame.wrapping_add_signed(*offset)),
            RegisterRule::ValOffset(offset) => Some(frame.wrapping_add_signed(*offset)),
            RegisterRule::Register(other) => get(*other),
            RegisterRule::Expression(at) => stack.word(evaluate(at, Some(frame))?),
            RegisterRule::ValExpression(value) => evaluate(value, Some(frame)),
            _ => None,
        };
        let ([_, stack_pointer, counter], mut caller) = (architecture.pointers(), *own);
        caller[stack_pointer] = frame;
        // A register that was popped again lies outside the copy, and has its value already.
        for (register, rule) in &self.saved {
            if let Some(slot) = caller.get_mut(usize::from(register.0)) {
                *slot = restore(*register, rule).unwrap_or(*slot);
            }
        }
        caller[counter] = restore(self.return_address, self.rule(self.return_address))?;
        if architecture == Architecture::Aarch64 {
            caller[counter] &= ADDRESS_BITS;
        }
        (caller[counter] != own[counter] || frame != own[stack_pointer]).then_some(caller)
    }

    /// `first` is on the stack of values at the start.
    fn evaluate(
        &self,
        expression: &UnwindExpression<usize>,
        first: Option<u64>,
        registers: &Registers,
        stack: &StackCopy,
    ) -> Option<u64> {
        let code = self.bytes.get(expression.offset..)?;
        let code = Expression(Bytes::new(code.get(..expression.length)?, LittleEndian));
        let mut evaluation = code.evaluation(self.encoding);
        evaluation.set_max_iterations(MAX_OPERATIONS);
        if let Some(first) = first {
            evaluation.set_initial_value(first);
        }
        let mut state = evaluation.evaluate();
        loop {
            state = match state.ok()? {
                EvaluationResult::Complete => return evaluation.value_result()?.to_u64(!0).ok(),
                EvaluationResult::RequiresRegister { register, .. } => {
                    let value = *registers.get(usize::from(register.0))?;
                    evaluation.resume_with_register(Value::Generic(value))
                }
                EvaluationResult::RequiresMemory {
                    address, size: 8, ..
                } => evaluation.resume_with_memory(Value::Generic(stack.word(address)?)),
                _ => return None,
            };
        }
    }
}
