//! A small GraphQL executor over JSON objects, each of which has a `__typename`.

use graphql_parser::query::{self as ast, Definition, OperationDefinition, Selection, TypeCondition};
use serde_json::{Map, Value, json};

type SelectionSet<'q> = ast::SelectionSet<'q, &'q str>;

/// Makes its field null. With no `kind` it is a fault of the query's, which then gets no data at all.
pub(super) struct Fault {
    pub kind: Option<&'static str>,
    pub message: String,
}

impl Fault {
    fn invalid(message: impl ToString) -> Self {
        Self { kind: None, message: message.to_string() }
    }
}

/// Answers for an object, a field and its arguments. `None` leaves the field to the object itself.
pub(super) type Resolver<'r> = dyn FnMut(&Value, &str, &Value) -> Option<Result<Value, Fault>> + 'r;

/// A list that is read by pages, from either end.
pub(super) fn connection(nodes: impl IntoIterator<Item = Value>) -> Value {
    json!({ "__connection": Value::from_iter(nodes) })
}

pub(super) fn first_mutation(query: &str) -> Option<&str> {
    ast::parse_query::<&str>(query).ok()?.definitions.into_iter().find_map(|definition| {
        let Definition::Operation(OperationDefinition::Mutation(mutation)) = definition else { return None };
        let Selection::Field(field) = mutation.selection_set.items.first()? else { return None };
        Some(field.name)
    })
}

/// Gives the reply to a request's `query` and `variables`.
pub(super) fn execute(request: &Value, resolve: &mut Resolver) -> Value {
    run(request, resolve).unwrap_or_else(|fault| json!({ "errors": [{ "message": fault.message }] }))
}

fn run(request: &Value, resolve: &mut Resolver) -> Result<Value, Fault> {
    let document = ast::parse_query(request["query"].as_str().unwrap_or_default()).map_err(Fault::invalid)?;
    let operation = document.definitions.iter().find_map(|definition| match definition {
        Definition::Operation(OperationDefinition::SelectionSet(set)) => Some(("Query", &[][..], set)),
        Definition::Operation(OperationDefinition::Query(query)) => {
            Some(("Query", &query.variable_definitions[..], &query.selection_set))
        }
        Definition::Operation(OperationDefinition::Mutation(mutation)) => {
            Some(("Mutation", &mutation.variable_definitions[..], &mutation.selection_set))
        }
        _ => None,
    });
    let (root, declared, selections) = operation.ok_or_else(|| Fault::invalid("No operation"))?;
    let mut execution = Execution { document: &document, variables: Map::new(), resolve, errors: Vec::new() };
    execution.bind(declared, &request["variables"])?;
    let data = execution.complete(&json!({ "__typename": root }), selections)?;
    Ok(if execution.errors.is_empty() {
        json!({ "data": data })
    } else {
        json!({ "data": data, "errors": execution.errors })
    })
}

struct Execution<'e, 'q, 'r> {
    document: &'e ast::Document<'q, &'q str>,
    variables: Map<String, Value>,
    resolve: &'e mut Resolver<'r>,
    errors: Vec<Value>,
}

impl<'q> Execution<'_, 'q, '_> {
    fn bind(&mut self, declared: &[ast::VariableDefinition<'q, &'q str>], given: &Value) -> Result<(), Fault> {
        for variable in declared {
            let value = match (given.get(variable.name), &variable.default_value) {
                (None, Some(default)) => self.value(default)?,
                (value, _) => value.cloned().unwrap_or_default(),
            };
            let kind = variable.var_type.to_string();
            if value.is_null() && kind.ends_with('!') || value.is_string() && kind.starts_with("Int") {
                let name = variable.name;
                return Err(Fault::invalid(format!("Variable ${name} of type {kind} was provided invalid value")));
            }
            self.variables.insert(variable.name.into(), value);
        }
        Ok(())
    }

    fn value(&self, value: &ast::Value<'q, &'q str>) -> Result<Value, Fault> {
        Ok(match value {
            ast::Value::Variable(name) => (self.variables.get(*name).cloned())
                .ok_or_else(|| Fault::invalid(format!("Variable ${name} is used but not declared")))?,
            ast::Value::Int(number) => number.as_i64().into(),
            ast::Value::Float(number) => (*number).into(),
            ast::Value::String(text) => text.as_str().into(),
            ast::Value::Enum(name) => (*name).into(),
            ast::Value::Boolean(truth) => (*truth).into(),
            ast::Value::Null => Value::Null,
            ast::Value::List(items) => items.iter().map(|item| self.value(item)).collect::<Result<_, _>>()?,
            ast::Value::Object(fields) => self.object(fields.iter())?,
        })
    }

    fn object<'v>(
        &self,
        fields: impl Iterator<Item = (&'v &'q str, &'v ast::Value<'q, &'q str>)>,
    ) -> Result<Value, Fault>
    where
        'q: 'v,
    {
        fields.map(|(name, value)| Ok((*name, self.value(value)?))).collect()
    }

    fn complete(&mut self, value: &Value, selections: &SelectionSet<'q>) -> Result<Value, Fault> {
        match (value, selections.items.is_empty()) {
            (Value::Array(items), _) => items.iter().map(|item| self.complete(item, selections)).collect(),
            (Value::Object(_), false) => {
                let mut fields = Map::new();
                self.select(value, selections, &mut fields)?;
                Ok(fields.into())
            }
            (Value::Object(_), true) => Err(Fault::invalid(format!("{} must have selections", value["__typename"]))),
            (Value::Null, _) | (_, true) => Ok(value.clone()),
            (_, false) => Err(Fault::invalid("Selections can't be made on scalars")),
        }
    }

    fn select(&mut self, object: &Value, set: &SelectionSet<'q>, into: &mut Map<String, Value>) -> Result<(), Fault> {
        for selection in &set.items {
            let (condition, inner) = match selection {
                Selection::Field(field) if !self.is_included(field)? => continue,
                Selection::Field(field) => {
                    into.insert(field.alias.unwrap_or(field.name).into(), self.field(object, field)?);
                    continue;
                }
                Selection::InlineFragment(fragment) => (fragment.type_condition.as_ref(), &fragment.selection_set),
                Selection::FragmentSpread(spread) => (self.document.definitions.iter())
                    .find_map(|definition| match definition {
                        Definition::Fragment(fragment) if fragment.name == spread.fragment_name => {
                            Some((Some(&fragment.type_condition), &fragment.selection_set))
                        }
                        _ => None,
                    })
                    .ok_or_else(|| Fault::invalid(format!("Fragment {} is not defined", spread.fragment_name)))?,
            };
            let is_a = |name: &str| object["__typename"] == name || object["__implements"] == name;
            if condition.is_none_or(|TypeCondition::On(name)| is_a(name)) {
                self.select(object, inner, into)?;
            }
        }
        Ok(())
    }

    fn is_included(&self, field: &ast::Field<'q, &'q str>) -> Result<bool, Fault> {
        let include = field.directives.iter().find(|directive| directive.name == "include");
        include.map_or(Ok(true), |include| Ok(self.value(&include.arguments[0].1)? == true))
    }

    fn field(&mut self, object: &Value, field: &ast::Field<'q, &'q str>) -> Result<Value, Fault> {
        let arguments = self.object(field.arguments.iter().map(|(name, value)| (name, value)))?;
        let unknown =
            || Fault::invalid(format!("Field '{}' doesn't exist on type {}", field.name, object["__typename"]));
        let found = (self.resolve)(object, field.name, &arguments)
            .unwrap_or_else(|| object.get(field.name).cloned().ok_or_else(unknown));
        match found {
            Ok(value) => match value["__connection"].as_array() {
                Some(nodes) => self.complete(&page(&in_states(nodes, &arguments), &arguments)?, &field.selection_set),
                None => self.complete(&value, &field.selection_set),
            },
            Err(Fault { kind: Some(kind), message }) => {
                self.errors
                    .push(json!({ "type": kind, "message": message, "path": [field.alias.unwrap_or(field.name)] }));
                Ok(Value::Null)
            }
            Err(fault) => Err(fault),
        }
    }
}

/// The nodes that a `states` argument lets through.
fn in_states(nodes: &[Value], arguments: &Value) -> Vec<Value> {
    let is_wanted = |node: &&Value| arguments["states"].as_array().is_none_or(|states| states.contains(&node["state"]));
    nodes.iter().filter(is_wanted).cloned().collect()
}

fn page(nodes: &[Value], arguments: &Value) -> Result<Value, Fault> {
    // A cursor is its node's place in the list, counted from one.
    let cursor = |name: &str| {
        let place =
            |cursor: &str| cursor.strip_prefix("cursor:")?.parse().ok().filter(|n| (1..=nodes.len()).contains(n));
        let invalid = |cursor| Fault::invalid(format!("`{cursor}` does not appear to be a valid cursor."));
        arguments[name].as_str().map(|cursor| place(cursor).ok_or_else(|| invalid(cursor))).transpose()
    };
    let from = cursor("after")?.unwrap_or(0);
    let to = cursor("before")?.map_or(nodes.len(), |place| place - 1).max(from);
    let (start, end) = match (arguments["first"].as_u64(), arguments["last"].as_u64()) {
        (Some(first @ ..=100), None) => (from, to.min(from + first as usize)),
        (None, Some(last @ ..=100)) => (from.max(to.saturating_sub(last as usize)), to),
        // A list may be counted with no bounds, but not read.
        (None, None) => return Ok(json!({ "__typename": "UnboundedConnection", "totalCount": nodes.len() })),
        _ => return Err(Fault::invalid("You must provide a `first` or `last` value of at most 100")),
    };
    let edges = nodes[start..end].iter().map(|node| json!({ "__typename": "Edge", "node": node }));
    Ok(json!({
        "__typename": "Connection", "totalCount": nodes.len(), "nodes": nodes[start..end], "edges": Value::from_iter(edges),
        "pageInfo": {
            "__typename": "PageInfo", "hasPreviousPage": start > 0, "hasNextPage": end < nodes.len(),
            "startCursor": (start < end).then(|| format!("cursor:{}", start + 1)),
            "endCursor": (start < end).then(|| format!("cursor:{end}")),
        },
    }))
}
