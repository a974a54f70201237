//! Writes a config as TOML, with each setting's documentation as its comment.

use std::fmt::{self, Display, Formatter};

use schemars::generate::SchemaSettings;
use serde_json::Value;

use super::Config;

const WIDTH: usize = 108;

impl Display for Config {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let generator = SchemaSettings::default().with(|settings| settings.inline_subschemas = true).into_generator();
        writeln!(out, "# odonto's settings. A config file needs only those that it changes.")?;
        table(out, "", generator.into_root_schema_for::<Self>().as_value(), &self.to_json())
    }
}

/// Plain values come before tables, as TOML requires.
fn table(out: &mut Formatter, prefix: &str, schema: &Value, values: &Value) -> fmt::Result {
    let settings = schema["properties"].as_object().into_iter().flatten();
    let (tables, plain): (Vec<_>, Vec<_>) = settings.partition(|(key, _)| values[key].is_object());
    for (key, schema) in plain {
        comment(out, schema)?;
        match (toml::Value::try_from(without_nulls(&values[key])), toml::Value::try_from(&schema["examples"][0])) {
            (Ok(value), _) => writeln!(out, "{key} = {value}")?,
            (Err(_), Ok(example)) => writeln!(out, "# {key} = {example}")?,
            (Err(_), Err(_)) => writeln!(out, "# {key} = ...")?,
        }
    }
    for (key, schema) in tables {
        writeln!(out)?;
        comment(out, schema)?;
        writeln!(out, "[{prefix}{key}]")?;
        table(out, &format!("{prefix}{key}."), schema, &values[key])?;
    }
    Ok(())
}

/// TOML has no null: a setting that is not given is left out.
fn without_nulls(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(without_nulls).collect(),
        Value::Object(fields) => fields
            .iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key, without_nulls(value)))
            .collect(),
        plain => plain.clone(),
    }
}

fn comment(out: &mut Formatter, schema: &Value) -> fmt::Result {
    let text = schema["description"].as_str().unwrap_or_default().replace('\n', " ");
    textwrap::wrap(&text, WIDTH).iter().filter(|line| !line.is_empty()).try_for_each(|line| writeln!(out, "# {line}"))
}
