#[path = "../src/llvm/bridge/compile.rs"]
mod bridge;

fn main() -> std::io::Result<()> {
    bridge::compile("eqfold_plugin", &["src/plugin.cpp"])
}
