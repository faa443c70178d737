//! Checks that what the host launches or names exists on the device, laid out the same way.
//!
//! Needs: both modules as clang left them, with full debug information. Kernels that only the device has are normal.

mod layout;
mod names;

use std::collections::BTreeMap;
use std::fmt;

use anyhow::ensure;
use anywarp_image::demangled;
use anywarp_llvm::{Function, Module, SourceLine, Value};

use self::layout::{Collector, Comparison, Difference, LayoutId, Layouts};
use super::host::registration::Registration;
use super::{describe, sycl};

const SIDE_DEPENDENT_CODE: &str = "the source is compiled once for each side. This usually comes of code that depends \
                                   on __CUDA_ARCH__ or __SYCL_DEVICE_ONLY__, or on a macro or overload that differs \
                                   between the sides";

/// What one side has.
pub struct Interface {
    kernels: Vec<Kernel>,
    /// By mangled name.
    variables: BTreeMap<String, Option<LayoutId>>,
    layouts: Layouts,
    /// The code is a unit, which awaits a device link.
    pub separable: bool,
}

struct Kernel {
    mangled: String,
    /// As the source would spell it. A lambda among the template arguments is spelt by its position.
    name: String,
    location: String,
    parameters: Vec<Option<LayoutId>>,
}

impl Kernel {
    fn new<'m>(mangled: String, function: Function<'m>, collector: &mut Collector<'m>) -> Self {
        Self {
            name: function.debug_name().unwrap_or_else(|| demangled(&mangled)).replace("__device_stub__", ""),
            location: location(sycl::location(function)),
            parameters: function.debug_parameter_types().into_iter().map(|ty| collector.add(ty)).collect(),
            mangled,
        }
    }

    /// What a kernel shares with its twin on the other side. Only lambdas from one macro expansion share it too.
    fn identity(&self) -> (String, Vec<&str>) {
        let positions = self.name.split("(lambda at ").skip(1).filter_map(|rest| rest.split(')').next());
        // One side may know a file by a longer path than the other.
        (
            names::without_lambda_numbers(names::plain(&self.mangled)),
            positions.filter_map(|at| at.rsplit('/').next()).collect(),
        )
    }
}

impl Interface {
    /// Defined or only declared.
    pub fn has_variable(&self, name: &str) -> bool {
        self.variables.contains_key(name)
    }

    pub fn name_of_variable(&self, plain: &str) -> Option<&str> {
        self.variables.keys().map(String::as_str).find(|name| names::plain(name) == plain)
    }

    pub fn of_device<'m>(module: &'m Module<'m>, separable: bool) -> Self {
        let mut collector = Collector::default();
        let kernels = describe::defined_kernels(module).map(|it| Kernel::new(it.name(), it, &mut collector)).collect();
        let globals = module.globals().into_iter();
        let variables = globals.map(|global| (global.name(), collector.add(global.debug_type()))).collect();
        Self { kernels, variables, layouts: collector.layouts, separable }
    }
}

pub struct Mismatch {
    /// The name that the host registers.
    pub name: String,
    location: String,
    text: String,
}

impl Mismatch {
    pub fn report(&self, severity: &str) -> String {
        format!("{}: {severity}: {}\n", self.location, self.text)
    }
}

/// The reports of every mismatch.
#[derive(Debug)]
pub struct Disagreement(pub String);

impl fmt::Display for Disagreement {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "{}note: --warn-device-mismatch builds anyway, and fails such launches instead", self.0)
    }
}

impl std::error::Error for Disagreement {}

/// Pairs the host's kernels with the device's, registering each under its twin's name, and compares them.
pub fn check<'m>(host: &'m Module<'m>, device: &Interface) -> Vec<Mismatch> {
    let mut collector = Collector::default();
    let kernel = |it: Registration<'m>| Some((it, Kernel::new(it.name(), it.subject().as_function()?, &mut collector)));
    let mut kernels: Vec<(Registration<'m>, Kernel)> =
        Registration::kernels(host).into_iter().filter_map(kernel).collect();
    let variable = |it: Registration<'m>| Some((it, collector.add(it.subject().as_global()?.debug_type())));
    let variables: Vec<_> = Registration::variables(host).into_iter().filter_map(variable).collect();

    // Lambdas that share a position keep their order, so both sides are taken from the highest number down.
    let order = |kernel: &Kernel| (kernel.mangled.len(), kernel.mangled.clone());
    kernels.sort_by_cached_key(|(_, kernel)| std::cmp::Reverse(order(kernel)));
    let mut twins: BTreeMap<_, Vec<&Kernel>> = BTreeMap::new();
    device.kernels.iter().for_each(|kernel| twins.entry(kernel.identity()).or_default().push(kernel));
    twins.values_mut().for_each(|group| group.sort_by_cached_key(|kernel| order(kernel)));

    let mut mismatches = Vec::new();
    for (registration, kernel) in &kernels {
        let twin = twins.get_mut(&kernel.identity()).and_then(Vec::pop);
        let problem = match twin {
            Some(twin) => different_arguments(kernel, twin, &collector.layouts, &device.layouts),
            None => Some(missing_kernel(kernel, device)),
        };
        // The host's own name for a lone kernel may be that of another lambda's kernel on the device.
        let name = twin.map_or_else(|| format!("{}.host_only", kernel.mangled), |twin| twin.mangled.clone());
        if name != kernel.mangled {
            registration.rename(host, &name);
        }
        mismatches.extend(problem.map(|text| mismatch(*registration, kernel.location.clone(), text)));
    }
    for (registration, layout) in variables {
        let shown = demangled(&registration.name());
        let problem = match device.variables.get(&registration.name()) {
            Some(&twin) => Comparison::new(&collector.layouts, &device.layouts)
                .first_difference([layout, twin], "its type")
                .map(|difference| explain(&format!("the variable `{shown}`"), &difference)),
            None if registration.subject().is_declaration() || registration.first_use().is_none() => None,
            None => Some(format!(
                "the host names the variable `{shown}`, which the device does not have\n  cause: {SIDE_DEPENDENT_CODE}"
            )),
        };
        mismatches
            .extend(problem.map(|text| mismatch(registration, location(registration.subject().source_line()), text)));
    }
    mismatches.sort_by(|a, b| a.location.cmp(&b.location));
    mismatches
}

/// After [`check`]: whether `newer` has all that the host registers from `device`, under the same names and layouts.
pub fn check_stand_in<'m>(host: &'m Module<'m>, device: &Interface, newer: &Interface) -> anyhow::Result<()> {
    let [kernels, twins] = [device, newer]
        .map(|side| side.kernels.iter().map(|kernel| (kernel.mangled.as_str(), kernel)).collect::<BTreeMap<_, _>>());
    for name in Registration::kernels(host).into_iter().map(Registration::name) {
        let Some(kernel) = kernels.get(name.as_str()) else { continue };
        let agrees = twins.get(name.as_str()).is_some_and(|twin| {
            twin.identity() == kernel.identity()
                && different_arguments(kernel, twin, &device.layouts, &newer.layouts).is_none()
        });
        ensure!(
            agrees,
            "{}: kernel `{}` is missing or has other arguments",
            kernel.location,
            names::brief(&kernel.name)
        );
    }
    for name in Registration::variables(host).into_iter().map(Registration::name) {
        let Some(&layout) = device.variables.get(&name) else { continue };
        let agrees = newer.variables.get(&name).is_some_and(|&twin| {
            Comparison::new(&device.layouts, &newer.layouts).first_difference([layout, twin], "").is_none()
        });
        ensure!(agrees, "the variable `{}` is missing or has another type", demangled(&name));
    }
    Ok(())
}

fn mismatch(registration: Registration<'_>, location: String, mut text: String) -> Mismatch {
    if let Some(line) = registration.first_use().and_then(Value::source_line).filter(|at| !sycl::is_in_headers(at)) {
        text += &format!("\n{line}: note: the host uses it here");
    }
    Mismatch { name: registration.name(), location, text }
}

fn location(line: Option<SourceLine>) -> String {
    line.map_or_else(|| "<unknown>".into(), |line| line.to_string())
}

fn different_arguments(
    host: &Kernel,
    device: &Kernel,
    host_layouts: &Layouts,
    device_layouts: &Layouts,
) -> Option<String> {
    let kernel = names::brief(&host.name);
    let [on_host, on_device] = [host, device].map(|side| side.parameters.len().to_string());
    // An `extern "C"` kernel's name says nothing of its parameters.
    if on_host != on_device {
        let difference = Difference { place: "their number".into(), host: on_host, device: on_device };
        return Some(explain(&format!("the arguments of kernel `{kernel}`"), &difference));
    }
    let mut comparison = Comparison::new(host_layouts, device_layouts);
    (1..).zip(host.parameters.iter().zip(&device.parameters)).find_map(|(number, (&a, &b))| {
        let difference = comparison.first_difference([a, b], "the argument")?;
        Some(explain(&format!("argument {number} of kernel `{kernel}`"), &difference))
    })
}

fn explain(subject: &str, Difference { place, host, device }: &Difference) -> String {
    let cause =
        if host.contains("long double") { "`long double` is `double` on the device" } else { SIDE_DEPENDENT_CODE };
    format!(
        "host and device disagree on {subject}\n  the first difference is {place}\n    host:   {host}\n    \
         device: {device}\n  cause: {cause}"
    )
}

fn missing_kernel(host: &Kernel, device: &Interface) -> String {
    let relatives =
        device.kernels.iter().filter(|it| names::template_name(&it.name) == names::template_name(&host.name));
    let nearest =
        relatives.max_by_key(|it| (names::likeness(&it.name, &host.name), names::likeness(&it.mangled, &host.mangled)));
    let (name, detail) = match nearest {
        None => (names::brief(&host.name), "  the device has no kernel of that name".into()),
        Some(nearest) if nearest.name == host.name => {
            (demangled(&host.mangled), format!("  the nearest device kernel is `{}`", demangled(&nearest.mangled)))
        }
        Some(nearest) => {
            let ([name, other], [ours, theirs]) = names::contrast([&host.name, &nearest.name]);
            let first =
                format!("the first template argument that differs is\n    host:   {ours}\n    device: {theirs}");
            (name, format!("  the nearest device kernel is `{other}`\n  {first}"))
        }
    };
    format!(
        "the host launches kernel `{name}`, which the device does not have\n{detail}\n  cause: {SIDE_DEPENDENT_CODE}"
    )
}
