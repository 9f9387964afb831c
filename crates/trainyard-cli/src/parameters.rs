//! A flag for each row of boost's table of parameters.

use clap::builder::{PossibleValue, PossibleValuesParser};
use clap::error::{ContextKind, ErrorKind};
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use trainyard_boost::{Form, Group, Names, Parameter, Params};

/// The flags for training.
pub type TrainingFlags = ParameterFlags<false>;
/// Those of them that binning uses.
pub type BinFlags = ParameterFlags<true>;

#[derive(Debug)]
pub struct ParameterFlags<const ONLY_BINS: bool> {
    given: Vec<(&'static str, String)>,
}

impl<const ONLY_BINS: bool> ParameterFlags<ONLY_BINS> {
    /// The name and value of each parameter whose flag was given.
    pub fn settings(&self) -> impl Iterator<Item = (&str, &str)> {
        self.given.iter().map(|(name, value)| (*name, value.as_str()))
    }

    /// The table gives the classes, and columns have flags that take their names.
    fn parameters() -> impl Iterator<Item = &'static Parameter> {
        let all = Parameter::ALL.iter().filter(|row| !ONLY_BINS || row.group == Group::Bins);
        all.filter(|row| {
            row.name != "classes" && !matches!(row.form(), Form::Columns | Form::Groups)
        })
    }
}

impl<const ONLY_BINS: bool> clap::Args for ParameterFlags<ONLY_BINS> {
    fn augment_args(command: Command) -> Command {
        command.args(Self::parameters().map(flag))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<const ONLY_BINS: bool> clap::FromArgMatches for ParameterFlags<ONLY_BINS> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let setting = |&Parameter { name, .. }| {
            matches.value_source(name).filter(|&source| source == ValueSource::CommandLine)?;
            let values = matches.get_raw(name)?.map(|value| value.to_string_lossy());
            Some((name, values.collect::<Vec<_>>().join(",")))
        };
        Ok(Self { given: Self::parameters().filter_map(setting).collect() })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

fn flag_name(parameter: &Parameter) -> String {
    parameter.name.replace('_', "-")
}

fn flag(parameter: &Parameter) -> Arg {
    // clap keeps names for as long as the program runs.
    let long: &str = flag_name(parameter).leak();
    let arg = Arg::new(parameter.name).long(long).help(help(parameter));
    let arg = arg.help_heading(parameter.group.title());
    let arg = match parameter.form() {
        Form::Count => arg.value_name("N").value_parser(value_parser!(u64)),
        Form::Number => arg.value_name("X").value_parser(value_parser!(f64)),
        Form::Switch if parameter.get(&Params::default()) == "true" => {
            arg.value_name("BOOL").value_parser(value_parser!(bool))
        }
        Form::Switch => arg.action(ArgAction::SetTrue),
        Form::Numbers | Form::Weights => arg.value_name("LIST"),
        Form::Choice(all) => arg.value_name("NAME").value_parser(one_of(all)),
        Form::Choices(all) => {
            // A name may end in a cutoff, so the table of parameters checks them.
            let names: Vec<_> = all.iter().map(|names| names[0]).collect();
            let arg = arg.long_help(format!("{}: {}", help(parameter), names.join(", ")));
            arg.value_name("LIST").value_delimiter(',').action(ArgAction::Append)
        }
        _ => arg.value_name("VALUE"),
    };
    match parameter.name {
        "metrics" => arg.alias("metric").requires("measured"),
        "early_stopping" => arg.requires("unseen"),
        "leaves" => arg.alias("max-leaves"),
        _ => arg,
    }
}

fn help(parameter: &Parameter) -> String {
    let Parameter { name, help, .. } = *parameter;
    match (name, parameter.get(&Params::default()).as_str()) {
        ("objective", _) => format!("{help} [default: by the labels]"),
        ("effort", _) => format!("{help} [default: medium]"),
        ("rounds", _) => {
            "Train one plain run of so many rounds [default: automatic training]".into()
        }
        (_, default) if parameter.is_chosen() => {
            format!("{help} [default: automatic; {default} in a plain run]")
        }
        ("bin_seed", _) | (_, "none" | "false") => help.into(),
        (_, default) => format!("{help} [default: {default}]"),
    }
}

fn one_of(all: Vec<Names>) -> PossibleValuesParser {
    let value = |names: Names| PossibleValue::new(names[0]).aliases(&names[1..]);
    PossibleValuesParser::new(all.into_iter().map(value))
}

/// Where an unknown flag is LightGBM's name of a parameter, names our flag for it. clap's own
/// suggestion goes by spelling, and would lead from `--subsample` to `--sample-rows`.
pub fn lead_to_our_flag(error: clap::Error, program: &Command) -> clap::Error {
    let advice = || {
        let given = error.get(ContextKind::InvalidArg)?.to_string();
        let name = given.strip_prefix("--")?.split('=').next()?.replace('-', "_");
        let command = std::env::args_os().skip(1).find_map(|word| program.find_subcommand(word))?;
        let flags = match Parameter::named(&name)? {
            Parameter { name: "monotone", .. } => vec!["increasing".into(), "decreasing".into()],
            Parameter { name: "interactions", .. } => vec!["interact".into()],
            parameter => vec![flag_name(parameter)],
        };
        command.get_arguments().find(|arg| arg.get_long() == Some(&flags[0]))?;
        let flags = flags.join("' or '--");
        Some(format!("unexpected argument '{given}' found\n\n  tip: here that is '--{flags}'\n"))
    };
    match advice().filter(|_| error.kind() == ErrorKind::UnknownArgument) {
        Some(advice) => clap::Error::raw(ErrorKind::UnknownArgument, advice),
        None => error,
    }
}
