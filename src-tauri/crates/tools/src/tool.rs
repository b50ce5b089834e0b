//! A tool is a function of typed arguments. Its schema comes from their type.

use futures_util::future::BoxFuture;
use rmcp::model::ToolAnnotations;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// The text for the model, either way.
pub type Outcome = Result<String, String>;
type Run<C> = Box<dyn Fn(C, &str) -> BoxFuture<'static, Outcome> + Send + Sync>;

#[derive(Deserialize, JsonSchema)]
pub struct Nothing {}

/// `C` is what its tools need to know of a call.
pub struct Group<C> {
    pub name: &'static str,
    pub summary: &'static str,
    pub tools: Vec<Tool<C>>,
}

pub struct Tool<C> {
    pub definition: rmcp::model::Tool,
    run: Run<C>,
}

impl<C: 'static> Tool<C> {
    pub fn reads<A: DeserializeOwned + JsonSchema + 'static, F: Future<Output = Outcome> + Send + 'static>(
        name: &'static str,
        description: &'static str,
        run: fn(C, A) -> F,
    ) -> Self {
        let mut tool = Self::writes(name, description, run);
        tool.definition.annotations = Some(ToolAnnotations::new().read_only(true));
        tool
    }

    pub fn writes<
        A: DeserializeOwned + JsonSchema + 'static,
        F: Future<Output = Outcome> + Send + 'static,
    >(
        name: &'static str,
        description: &'static str,
        run: fn(C, A) -> F,
    ) -> Self {
        let settings = SchemaSettings::draft2020_12()
            .with(|settings| (settings.inline_subschemas, settings.meta_schema) = (true, None));
        let mut schema = settings.into_generator().into_root_schema_for::<A>().to_value();
        simplify(&mut schema);
        let mut schema = schema.as_object().cloned().unwrap_or_default();
        schema.retain(|key, _| !matches!(key.as_str(), "title" | "description"));
        schema.entry("properties").or_insert_with(|| serde_json::json!({}));
        let run = move |call, arguments: &str| -> BoxFuture<'static, Outcome> {
            match serde_json::from_str(arguments) {
                Ok(arguments) => Box::pin(run(call, arguments)),
                Err(error) => Box::pin(std::future::ready(Err(format!("the arguments do not fit: {error}")))),
            }
        };
        Self { definition: rmcp::model::Tool::new(name, description, schema), run: Box::new(run) }
    }

    /// The same tool, for a caller that knows more.
    pub fn within<D: 'static>(self, narrow: fn(D) -> C) -> Tool<D> {
        Tool {
            definition: self.definition,
            run: Box::new(move |call, arguments| (self.run)(narrow(call), arguments)),
        }
    }

    pub fn run(&self, call: C, arguments: &str) -> BoxFuture<'static, Outcome> {
        (self.run)(call, arguments)
    }
}

impl<C: 'static> Group<C> {
    pub fn within<D: 'static>(self, narrow: fn(D) -> C) -> Group<D> {
        Group {
            name: self.name,
            summary: self.summary,
            tools: self.tools.into_iter().map(|tool| tool.within(narrow)).collect(),
        }
    }
}

/// Some providers refuse a list of types, and formats such as `uint`.
fn simplify(schema: &mut Value) {
    let Some(members) = schema.as_object_mut() else { return };
    if let Some(kind @ Value::Array(_)) = members.get_mut("type") {
        *kind = kind[0].take();
    }
    if let Some(Value::Array(choices)) = members.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
    members.retain(|key, value| !(value.is_null() || (key == "format" && value.is_string())));
    members.values_mut().for_each(simplify);
}
