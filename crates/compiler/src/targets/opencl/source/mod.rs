//! Writes a kernel as OpenCL C.
//!
//! Needs: one function, legal for OpenCL, with reducible control flow and no `switch`.

mod access;
mod control;
mod expression;
mod library;
mod text;
mod values;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use anywarp_image::WARP_SIZE;
use anywarp_image::opencl_abi::{ENTRY, Features, Need, Parameter, Program};
use anywarp_llvm::{Function, Module, Opcode, Ordering, Value};

use super::builtin::Builtin;
use super::interface::{self, Interface};
use super::spaces::{Space, Spaces};
use crate::diagnostics::Diagnostics;
use crate::simt::Reach;
use crate::simt::cfg::Cfg;
use crate::targets::common::Request;
use crate::targets::common::one_thread::MAX_BLOCK;
use control::{Nesting, Onward, Statement};
use text::{CType, Text};

/// A longer expression gets a variable, even if it is used once.
const LONGEST_INLINED: usize = 48;
const NAMES_IN_A_LINE: usize = 16;

struct Writer<'a, 'm> {
    module: &'m Module<'m>,
    cfg: &'a Cfg<'m>,
    nesting: Nesting,
    spaces: &'a Spaces<'m>,
    /// The variable of each value, or its expression if it is one of the `inlined`.
    texts: HashMap<Value<'m>, Text>,
    inlined: HashSet<Value<'m>>,
    /// The variables that are declared at the top, by the type that they start with.
    declarations: BTreeMap<String, Vec<String>>,
    aliases: BTreeSet<String>,
    labelled: HashSet<usize>,
    names: usize,
    diagnostics: Diagnostics,
}

/// Gives the source, and fills in the program's parameters and needs.
pub fn write<'m>(
    module: &'m Module<'m>,
    kernel: Function<'m>,
    request: &Request<'_>,
    features: &Features,
    interface: &Interface,
    program: &mut Program,
) -> Result<String, Diagnostics> {
    let (body, aliases) = body(module, kernel)?;
    // A macro may name a parameter or the scratch memory.
    let library = library::needed_by(&body, features);
    let named: HashSet<&str> =
        words(&body).chain(library.lines().filter(|it| it.starts_with('#')).flat_map(words)).collect();
    let parameters: Vec<(String, Parameter)> = interface.parameters(|name| named.contains(name));
    program.parameters = parameters.iter().map(|(_, parameter)| *parameter).collect();
    let mentions = |test: fn(&str) -> bool| words(&body).chain(words(&library)).any(test);
    let needs = [
        (Need::Doubles, "cl_khr_fp64", mentions(|word| word.contains("double"))),
        (Need::LongAtomics, "cl_khr_int64_base_atomics", mentions(|word| word.starts_with("atom_"))),
    ];

    let mut text = format!("// {}\n", comment(&anywarp_image::demangled(&request.kernel.name)));
    text += &format!("// {}\n\n#pragma OPENCL FP_CONTRACT OFF\n", comment(&request.kernel.location));
    for (need, extension, _) in needs.into_iter().filter(|(_, _, is_used)| *is_used) {
        program.needs.push(need);
        text += &format!("#pragma OPENCL EXTENSION {extension} : enable\n");
    }
    let block = request.specialisation.block;
    for (axis, name) in ["WIDTH", "HEIGHT", "DEPTH"].into_iter().enumerate() {
        let size = block.map_or(format!("get_local_size({axis})"), |block| format!("{}U", block[axis]));
        text += &format!("#define {name} {size}\n");
    }
    let threads = block.map_or(MAX_BLOCK[0], |block| block.iter().product());
    text += &format!("#define SLOTS {}\n", threads.next_multiple_of(WARP_SIZE));
    text.extend(aliases.iter().flat_map(|alias| [alias, "\n"]));
    text += &format!("\n{library}");
    text.extend(block.map(|_| "__attribute__((reqd_work_group_size(WIDTH, HEIGHT, DEPTH)))\n"));
    program.uses_sub_groups = mentions(|word| word.starts_with("sub_group_"));
    if program.uses_sub_groups {
        text += "#ifndef WITHOUT_SUB_GROUPS\n__attribute__((intel_reqd_sub_group_size(32)))\n#endif\n";
    }
    let declarations: Vec<String> = parameters.into_iter().map(|(declaration, _)| declaration).collect();
    text += &format!("kernel void {ENTRY}({}) {{\n", declarations.join(", "));
    text.extend(interface.local_memory(|name| named.contains(name)).into_iter().map(|line| format!("  {line}\n")));
    Ok(format!("{text}{body}}}\n"))
}

fn body<'m>(module: &'m Module<'m>, kernel: Function<'m>) -> Result<(String, BTreeSet<String>), Diagnostics> {
    let (cfg, spaces) = (Cfg::of(kernel), Spaces::of_function(kernel));
    let mut writer = Writer {
        module,
        cfg: &cfg,
        nesting: Nesting::of(&cfg),
        spaces: &spaces,
        texts: HashMap::new(),
        inlined: HashSet::new(),
        declarations: BTreeMap::new(),
        aliases: BTreeSet::new(),
        labelled: HashSet::new(),
        names: 0,
        diagnostics: Diagnostics::default(),
    };
    for phi in cfg.blocks.iter().flat_map(|block| block.phis()) {
        let (name, ty) = (writer.new_name(), writer.type_of(phi));
        writer.declare_at_top(ty, &name);
        writer.texts.insert(phi, Text::primary(name, ty));
    }
    let statements = writer.tree(0, Onward::default());
    writer.diagnostics.into_result()?;
    let mut text = String::new();
    for (ty, names) in &writer.declarations {
        text.extend(names.chunks(NAMES_IN_A_LINE).map(|names| format!("  {ty} {};\n", names.join(", "))));
    }
    control::print(&statements, &writer.labelled, 1, &mut text);
    Ok((text, writer.aliases))
}

impl<'m> Writer<'_, 'm> {
    fn new_name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn declare_at_top(&mut self, ty: CType, name: &str) {
        let declaration = ty.declare(name);
        let (start, declarator) = declaration.rsplit_once(' ').expect("a type comes before the name");
        self.declarations.entry(start.into()).or_default().push(declarator.into());
    }

    /// All of a block but its phis and its terminator.
    fn statements(&mut self, block: usize) -> Vec<Statement> {
        let instructions = self.cfg.instructions([block]).filter(|it| !it.is(Opcode::Phi) && !it.is_terminator());
        instructions
            .collect::<Vec<_>>()
            .into_iter()
            .filter_map(|it| self.statement(block, it))
            .map(Statement::Line)
            .collect()
    }

    fn statement(&mut self, block: usize, instruction: Value<'m>) -> Option<String> {
        let uses = self.use_blocks(instruction);
        let is_used_here_once = uses == [block];
        let text = match instruction.opcode()? {
            Opcode::Alloca => {
                self.declare_array(instruction);
                return None;
            }
            Opcode::Fence => {
                let name = match instruction.ordering() {
                    _ if Reach::of(instruction) == Some(Reach::Block) => "block_fence",
                    Ordering::SequentiallyConsistent => "total_fence",
                    _ => "fence",
                };
                return Some(format!("{name}();"));
            }
            // A swap stands for the value that it found.
            Opcode::ExtractValue if instruction.operand(0).is(Opcode::AtomicCmpXchg) => {
                self.text(instruction.operand(0))
            }
            Opcode::InsertElement if is_used_here_once => return None,
            Opcode::InsertElement => self.text(instruction),
            _ if instruction.address().is_some() => self.access(instruction),
            _ => self.expression(instruction),
        };
        if uses.is_empty() {
            return Some(format!("{text};"));
        }
        let has_effect = instruction.address().is_some() || Builtin::has_effect(instruction);
        let is_name = interface::name_read_by(instruction).is_some();
        if is_name || !has_effect && is_used_here_once && text.len() <= LONGEST_INLINED && !is_chosen(instruction) {
            self.inlined.insert(instruction);
            self.texts.insert(instruction, text);
            return None;
        }
        let ty = if instruction.is(Opcode::AtomicCmpXchg) { text.ty } else { self.type_of(instruction) };
        let text = text.assigned_to(ty);
        let outlives_loop = |header: &usize| uses.iter().any(|&used| !self.cfg.nest(used).contains(header));
        let name = self.new_name();
        self.texts.insert(instruction, Text::primary(&name, ty));
        if self.cfg.nest(block).last().is_some_and(outlives_loop) {
            self.declare_at_top(ty, &name);
            return Some(format!("{name} = {text};"));
        }
        Some(format!("{} = {text};", ty.declare(&name)))
    }

    /// One for each use. A phi uses its value on the edge.
    fn use_blocks(&self, value: Value<'m>) -> Vec<usize> {
        let of_user = |user: Value<'m>| match user.is(Opcode::Phi) {
            true => user.incoming().into_iter().filter(|&(used, _)| used == value).map(|(_, from)| from).collect(),
            false => Vec::from_iter(user.block()),
        };
        value.users().into_iter().flat_map(of_user).filter_map(|block| self.cfg.number(block)).collect()
    }

    fn declare_array(&mut self, local: Value<'m>) {
        let Some(count) = local.operand(0).as_unsigned() else {
            self.diagnostics.error(local, "OpenCL devices cannot allocate stack of a size that is not constant");
            return;
        };
        let (name, bytes) =
            (self.new_name().replace('v', "array"), count * self.module.size_of(local.allocated_type()));
        let start = format!("char __attribute__((aligned({})))", local.alignment());
        self.declarations.entry(start).or_default().push(format!("{name}[{}]", bytes.max(1)));
        self.texts.insert(local, Text::primary(name, CType::Pointer(Space::Private)));
    }
}

/// Whether a selection has it as one of its sides, where C would compute it under a branch.
fn is_chosen(value: Value<'_>) -> bool {
    value.users().into_iter().any(|user| user.is(Opcode::Select) && user.operand(0) != value)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_').filter(|word| !word.is_empty())
}

/// Users' text, made safe for a line comment: nothing in it may end the line or join the next one to it.
fn comment(text: &str) -> String {
    let is_plain = |it: char| it == ' ' || it.is_ascii_graphic() && !matches!(it, '\\' | '?');
    text.chars().map(|it| if is_plain(it) { it } else { '_' }).take(400).collect()
}
