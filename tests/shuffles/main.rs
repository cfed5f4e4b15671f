//! Shuffles from outside: what `eqfold opt` chooses, what `llc` makes of it, and what that computes.

mod choices;
mod idioms;
mod kernels;

use std::io::{Seek, Write};
use std::process::{Command, Output};

use kernels::{Byte, Kernel, ROOM};

const KERNELS: usize = 150;

#[derive(Clone, Copy)]
struct Target {
    triple: &'static str,
    cpu: &'static str,
}

const N1: Target = Target { triple: "aarch64-linux-gnu", cpu: "neoverse-n1" };
const A55: Target = Target { triple: "aarch64-linux-gnu", cpu: "cortex-a55" };
const A57: Target = Target { triple: "armv7-linux-gnueabihf", cpu: "cortex-a57" };

fn run(command: &mut Command, input: &str) -> Output {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input.as_bytes()).unwrap();
    file.rewind().unwrap();
    command.stdin(file).output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"))
}

/// Standard output and standard error.
fn passes(command: &mut Command, input: &str) -> (Vec<u8>, String) {
    let output = run(command, input);
    let errors = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{command:?}: {}\n{errors}", output.status);
    (output.stdout, errors)
}

impl Target {
    fn opt(self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_eqfold"));
        command.args(["opt", "-", "--diff", "--target", self.triple, "--cpu", self.cpu]);
        command
    }

    /// The optimized module, and the account of its rewrites.
    fn optimize(self, module: &str) -> (String, String) {
        let (module, report) = passes(&mut self.opt(), module);
        (String::from_utf8(module).unwrap(), report)
    }

    fn llc(self) -> Command {
        let mut command = Command::new("llc-22");
        command.args(["-O3", "-mtriple", self.triple, "-mcpu", self.cpu]);
        command
    }

    fn execute(self, module: &str, emulator: &str) -> Vec<u8> {
        let folder = tempfile::tempdir().unwrap();
        let [object, program] = ["program.o", "program"].map(|name| folder.path().join(name));
        passes(self.llc().args(["-filetype=obj", "-o"]).arg(&object), module);
        let order = (emulator == "qemu-armeb").then_some("--be8");
        passes(Command::new("ld.lld-22").args(order).arg(&object).arg("-o").arg(&program), "");
        passes(Command::new(emulator).arg(&program), "").0
    }
}

/// Runs random kernels before and after, and demands that `least` of them changed and none changes again.
fn kernels_compute_the_same((target, emulator, least): (Target, &str, usize), seed: u64) {
    let (is_arm, mut rng) = (target.triple.starts_with("arm"), fastrand::Rng::with_seed(seed));
    let kernels: Vec<Kernel> = (0..KERNELS).map(|_| Kernel::random(&mut rng, is_arm)).collect();
    let before = kernels::program(&kernels, is_arm);
    let (after, report) = target.optimize(&before);
    for (when, module) in [("before", &before), ("after", &after)] {
        let output = target.execute(module, emulator);
        assert_eq!(output.len(), KERNELS * ROOM);
        for (number, (kernel, found)) in kernels.iter().zip(output.chunks(ROOM)).enumerate() {
            let expected = |(byte, &found): (&Byte, &u8)| match *byte {
                Byte::Input(at) => kernels::input(at),
                Byte::Zero => 0,
                Byte::Poison => found,
            };
            let expected: Vec<u8> = kernel.expected().iter().zip(found).map(expected).collect();
            assert_eq!(found[..expected.len()], expected, "seed {seed}, kernel {number}, {when}");
        }
    }
    let is_choice =
        |line: &&str| ["tbl", "zip", "uzp", "trn", "ext.", "rev"].iter().any(|name| line.contains(name));
    let functions = report.lines().filter(|line| line.starts_with('@')).filter(is_choice);
    let changed: std::collections::BTreeSet<_> =
        functions.filter_map(|line| line.split(' ').next()).collect();
    assert!(changed.len() >= least, "only {} kernels changed", changed.len());
    let (_, again) = target.optimize(&after);
    assert!(again.starts_with("nothing changed"), "seed {seed}: {again}");
}

/// Each target with its emulator, and the fewest kernels that must change.
const MACHINES: [(Target, &str, usize); 5] = [
    (N1, "qemu-aarch64", 40),
    (A55, "qemu-aarch64", 40),
    (A57, "qemu-arm", 60),
    (Target { triple: "aarch64_be-linux-gnu", ..N1 }, "qemu-aarch64_be", 20),
    (Target { triple: "armebv7-linux-gnueabihf", ..A57 }, "qemu-armeb", 20),
];

#[test]
fn neoverse_n1() {
    kernels_compute_the_same(MACHINES[0], 1);
}

#[test]
fn cortex_a55() {
    kernels_compute_the_same(MACHINES[1], 2);
}

#[test]
fn armv7() {
    kernels_compute_the_same(MACHINES[2], 3);
}

#[test]
fn big_endian_aarch64() {
    kernels_compute_the_same(MACHINES[3], 4);
}

#[test]
fn big_endian_armv7() {
    kernels_compute_the_same(MACHINES[4], 5);
}

#[test]
#[ignore = "takes a minute or two"]
fn many_more_kernels() {
    MACHINES
        .iter()
        .cycle()
        .zip(100..130)
        .for_each(|(&machine, seed)| kernels_compute_the_same(machine, seed));
}
