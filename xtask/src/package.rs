//! Packages the public crates, then uses them as someone outside the checkout would.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;
use xshell::{Shell, cmd};

use crate::{FILE_CRATES, STANDALONE_CRATES, python};

const METADATA: [&str; 6] =
    ["description", "license", "readme", "keywords", "categories", "rust_version"];
const FILES: [&str; 3] = ["README.md", "LICENSE-APACHE", "LICENSE-MIT"];

#[derive(Deserialize)]
struct Workspace {
    packages: Vec<Package>,
    target_directory: String,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
    /// An empty list if it is private.
    publish: Option<Vec<String>>,
    #[serde(flatten)]
    fields: HashMap<String, Value>,
}

pub fn run(sh: &Shell) -> Result<()> {
    let checkout = sh.current_dir();
    let outside = sh.create_temp_dir()?;
    let patches = unpack_packages(sh, outside.path())?;
    let url = format!("file://{}", checkout.display());
    let commit = cmd!(sh, "git rev-parse HEAD").read()?;

    let sh = sh.clone();
    sh.change_dir(outside.path());
    // One unoptimised build of the dependencies serves all that follows.
    sh.set_var("CARGO_TARGET_DIR", outside.path().join("target"));
    sh.set_var("CARGO_PROFILE_DEV_OPT_LEVEL", "0");
    sh.set_var("CARGO_PROFILE_DEV_DEBUG", "false");
    sh.write_file("packages/.cargo/config.toml", patches)?;
    for name in STANDALONE_CRATES.into_iter().chain(FILE_CRATES).chain(["trainyard"]) {
        let program = front_page_example(&sh.read_file(format!("packages/{name}/src/lib.rs"))?)
            .with_context(|| format!("{name} has no example on its front page"))?;
        run_program(&sh, "packages", name, "version = '*'", &program)?;
        run_program(&sh, "git", name, &format!("git = '{url}', rev = '{commit}'"), &program)?;
    }
    cmd!(sh, "cargo install --debug --root packages --path packages/trainyard-cli").run()?;
    run_commands(&sh, "packages", &checkout)?;
    cmd!(sh, "cargo install --debug --root git --locked --git {url} --rev {commit} trainyard-cli")
        .run()?;
    run_commands(&sh, "git", &checkout)?;
    sh.set_var("MATURIN_PEP517_ARGS", "--profile dev");
    python::use_alone(&sh, &format!("git+{url}@{commit}#subdirectory={}", python::PACKAGE))
}

/// Unpacks each public crate into `outside/packages`, and returns the Cargo configuration that
/// puts them in the registry's place.
fn unpack_packages(sh: &Shell, outside: &Path) -> Result<String> {
    let metadata = cmd!(sh, "cargo metadata --no-deps --format-version 1").read()?;
    let Workspace { mut packages, target_directory } = serde_json::from_str(&metadata)?;
    packages.retain(|package| package.publish.is_none());
    for Package { name, fields, .. } in &packages {
        for field in METADATA {
            let is_given = |value: &Value| !value.is_null() && *value != Value::Array(Vec::new());
            ensure!(fields.get(field).is_some_and(is_given), "{name} has no `{field}`");
        }
    }
    let names = packages.iter().flat_map(|package| ["--package", &package.name]);
    cmd!(sh, "cargo package --quiet --locked --no-verify {names...}").run()?;
    let mut patches = "[patch.crates-io]\n".to_owned();
    for Package { name, version, .. } in &packages {
        let folder = sh.create_dir(outside.join("packages").join(name))?;
        let archive = format!("{target_directory}/package/{name}-{version}.crate");
        cmd!(sh, "tar --extract --file {archive} --directory {folder} --strip-components 1")
            .run()?;
        for file in FILES {
            let is_whole = sh.read_file(folder.join(file)).ok() == Some(sh.read_file(file)?);
            ensure!(is_whole, "the package {name} lacks {file}");
        }
        patches += &format!("{name}.path = '{name}'\n");
    }
    Ok(patches)
}

/// The first doc test of a crate's root, as a program.
fn front_page_example(source: &str) -> Option<String> {
    let body = source.split("//! ```\n").nth(1)?.replace("//! # ", "").replace("//!", "");
    Some(format!("fn main() -> Result<(), impl std::fmt::Debug> {{\n{body}}}\n"))
}

fn run_program(sh: &Shell, folder: &str, name: &str, source: &str, program: &str) -> Result<()> {
    let _inside = sh.push_dir(sh.create_dir(format!("{folder}/use-{name}"))?);
    let mut manifest = format!(
        "[package]\nname = 'use-{name}'\nedition = '2024'\n\n\
         [dependencies]\nndarray = '0.17'\n{name} = {{ {source} }}\n"
    );
    // Only what the example names, so that no sibling switches on a feature for it.
    if program.contains("tempfile::") {
        manifest += "tempfile = '3'\n";
    }
    for sibling in STANDALONE_CRATES.into_iter().chain(FILE_CRATES) {
        if sibling != name && program.contains(&format!("use {}::", sibling.replace('-', "_"))) {
            manifest += &format!("{sibling} = {{ {source}, default-features = false }}\n");
        }
    }
    sh.write_file("Cargo.toml", manifest)?;
    sh.write_file("src/main.rs", program)?;
    eprintln!("{name}, from {folder}:");
    Ok(cmd!(sh, "cargo run --quiet").run()?)
}

fn run_commands(sh: &Shell, folder: &str, checkout: &Path) -> Result<()> {
    let program = sh.current_dir().join(folder).join("bin/trainyard");
    sh.write_file("ref.txt", "utt1 the cat sat down\n")?;
    sh.write_file("hyp.txt", "utt1 the hat sat down\n")?;
    let score = cmd!(sh, "{program} score ref.txt hyp.txt").read()?;
    ensure!(score.contains("25.00"), "one word in four is wrong, but `score` printed:\n{score}");

    let (table, model) = (checkout.join("samples/customers.csv"), format!("{folder}/churn.model"));
    cmd!(sh, "{program} train {table} --label churned --ignore id --model {model}").run()?;
    ensure!(sh.path_exists(&model), "`train` wrote no model");
    Ok(())
}
