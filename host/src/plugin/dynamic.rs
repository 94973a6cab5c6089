//! Calls any export with JSON, by the component's own types, so that one fixture format serves every kind.

use serde_json::{Map, Value, json};
use wasmtime::component::{Type, Val};
use wasmtime::{bail, format_err};

use super::{Plugin, Services};
use crate::Result;

impl Plugin {
    /// `args` names the function's parameters, less `config`. Whatever is left out is empty, zero or absent.
    pub fn call_with_json(&self, function: &str, args: &Value, services: &Services) -> Result<Value> {
        let interface = format!("prmend:plugin/{}@0.2.0", self.manifest.kind);
        self.call(services, |store, instance, settings| {
            let exports = instance.get_export_index(&mut *store, None, &interface);
            let found = instance.get_export_index(&mut *store, exports.as_ref(), function);
            let missing = || format_err!("{interface} has no function {function}");
            let function = found.and_then(|found| instance.get_func(&mut *store, found)).ok_or_else(missing)?;
            let mut args = args.as_object().cloned().unwrap_or_default();
            args.insert("config".into(), settings.into());
            let shape = function.ty(&*store);
            let params =
                fields(shape.params(), &args.into()).map_err(|error| crate::Error::usage(format!("args: {error}")))?;
            let mut results = [Val::Bool(false)];
            function.call(store, &params.into_iter().map(|(_, value)| value).collect::<Vec<_>>(), &mut results)?;
            Ok(match results {
                [Val::Result(Ok(value))] => Ok(value.map_or(Value::Null, |value| to_json(*value))),
                [Val::Result(Err(Some(error)))] => Err(to_json(*error).as_str().unwrap_or_default().into()),
                _ => bail!("it returned no result"),
            })
        })
    }
}

fn fields<'a>(shape: impl Iterator<Item = (&'a str, Type)>, json: &Value) -> Result<Vec<(String, Val)>, String> {
    let shape: Vec<_> = shape.collect();
    let mut given = json.as_object().into_iter().flat_map(Map::keys);
    if let Some(unknown) = given.find(|key| shape.iter().all(|(name, _)| name != key)) {
        return Err(format!(
            "there is no field `{unknown}`; there are {}",
            shape.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ")
        ));
    }
    let field = |(name, kind): (&str, Type)| {
        Ok((name.into(), from_json(&kind, &json[name]).map_err(|error| format!("{name}: {error}"))?))
    };
    shape.into_iter().map(field).collect()
}

fn from_json(kind: &Type, json: &Value) -> Result<Val, String> {
    fn plain<T: serde::de::DeserializeOwned + Default>(json: &Value) -> Result<T, String> {
        serde_json::from_value::<Option<T>>(json.clone())
            .map(Option::unwrap_or_default)
            .map_err(|error| error.to_string())
    }
    Ok(match kind {
        Type::Bool => Val::Bool(plain(json)?),
        Type::U8 => Val::U8(plain(json)?),
        Type::U32 => Val::U32(plain(json)?),
        Type::S64 => Val::S64(plain(json)?),
        Type::String => Val::String(plain(json)?),
        Type::Option(_) if json.is_null() => Val::Option(None),
        Type::Option(inner) => Val::Option(Some(from_json(&inner.ty(), json)?.into())),
        Type::List(item) => Val::List(
            plain::<Vec<Value>>(json)?.iter().map(|json| from_json(&item.ty(), json)).collect::<Result<_, _>>()?,
        ),
        Type::Tuple(items) => {
            Val::Tuple(items.types().zip(0..).map(|(kind, at)| from_json(&kind, &json[at])).collect::<Result<_, _>>()?)
        }
        Type::Record(record) => {
            Val::Record(fields(record.fields().map(|field| (field.name, field.ty)), &plain::<Map<_, _>>(json)?.into())?)
        }
        Type::Enum(cases) => {
            let chosen = cases.names().find(|name| json.is_null() || json == name);
            Val::Enum(
                chosen
                    .ok_or_else(|| format!("{json} is not one of {}", cases.names().collect::<Vec<_>>().join(", ")))?
                    .into(),
            )
        }
        _ => return Err("no parameter of a plugin has this type".into()),
    })
}

/// Fields that are empty or absent are left out, which keeps expected files short.
fn to_json(value: Val) -> Value {
    match value {
        Val::Bool(value) => value.into(),
        Val::U8(value) => value.into(),
        Val::U32(value) => value.into(),
        Val::S64(value) => value.into(),
        Val::String(text) | Val::Enum(text) | Val::Variant(text, None) => text.into(),
        Val::Variant(case, Some(value)) => json!({case: to_json(*value)}),
        Val::Option(Some(value)) => to_json(*value),
        Val::List(items) | Val::Tuple(items) => items.into_iter().map(to_json).collect(),
        Val::Record(fields) => {
            let fields = fields.into_iter().map(|(name, value)| (name, to_json(value)));
            fields.filter(|(_, value)| ![Value::Null, json!([]), json!(""), json!(false)].contains(value)).collect()
        }
        _ => Value::Null,
    }
}
