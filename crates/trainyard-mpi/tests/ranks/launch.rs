//! Runs a test's body on several ranks, each of which is this program running that test alone.

use std::env;
use std::error::Error;
use std::process::{self, Command, ExitCode};

use trainyard_mpi::World;

pub type Outcome = Result<(), Box<dyn Error>>;

/// Holds the test's name in the processes that are ranks.
const AS_RANK: &str = "TRAINYARD_TEST_RANK";

/// Whether the job succeeded, and what it printed.
pub fn launch(ranks: usize, job: impl FnOnce(&World) -> Outcome) -> (bool, String) {
    if env::var_os(AS_RANK).is_some() {
        let status = trainyard_mpi::run(|world| {
            job(world).inspect(|()| println!("finished as one of {}", world.size()))
        });
        process::exit((status != ExitCode::SUCCESS).into());
    }
    let launcher = env::var("TRAINYARD_MPIRUN").expect("`cargo xtask mpi` names the launcher");
    let mut words = launcher.split_whitespace();
    let test = std::thread::current().name().expect("a test's thread has its name").to_owned();
    let output = Command::new(words.next().unwrap())
        .args(words)
        .args(["-n", &ranks.to_string()])
        .arg(env::current_exe().unwrap())
        .args([&test, "--exact", "--nocapture"])
        .env(AS_RANK, &test)
        .output()
        .unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.success(), printed)
}

/// Passes if `job` does on 1, 2, 3 and 4 ranks.
pub fn on_one_to_four_ranks(job: impl Fn(&World) -> Outcome) {
    for ranks in 1..=4 {
        let (passed, printed) = launch(ranks, &job);
        let finished = printed.matches(&format!("finished as one of {ranks}")).count();
        assert!(passed && finished == ranks, "on {ranks} ranks:\n{printed}");
    }
}
