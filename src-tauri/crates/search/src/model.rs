//! A BERT or RoBERTa sentence model. It runs in a process of its own, so that all its memory comes back when it ends.
//!
//! That process reads each text and its kind as a line of JSON, and answers with a line that holds its vector.

use crate::words::is_stop_word;
use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::bert::{BertModel, Config};
use std::io::Write;
use std::path::Path;
use tokenizers::{EncodeOptions, Tokenizer, TruncationParams};

pub const SUBCOMMAND: &str = "embed";
const CONFIG: &str = "config.json";
const TOKENIZER: &str = "tokenizer.json";
/// Says how a text's vector is made from those of its tokens. A model without it takes their mean.
pub const POOLING: &str = "1_Pooling/config.json";
pub const WEIGHTS: &str = "model.safetensors";
pub const FILES: [&str; 4] = [CONFIG, TOKENIZER, POOLING, WEIGHTS];
const MAX_TOKEN_COUNT: usize = 128;

/// What a stop word or a mark counts in the mean for a tool. Descriptions share much of their phrasing.
const FILLER: f32 = 0.1;

#[derive(Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Text {
    Query,
    Passage,
}

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[derive(Default, serde::Deserialize)]
#[serde(default)]
struct Pooling {
    pooling_mode_cls_token: bool,
}

struct Model {
    tokenizer: Tokenizer,
    encode_options: EncodeOptions,
    bert: BertModel,
    pooling: Pooling,
}

impl Model {
    fn load(folder: &Path) -> Result<Self> {
        let read = |name: &str| {
            std::fs::read(folder.join(name)).map_err(|error| format!("cannot read {name}: {error}"))
        };
        let mut config: Config = serde_json::from_slice(&read(CONFIG)?)
            .map_err(|error| format!("{CONFIG} is not a BERT model's: {error}"))?;
        let pooling = match folder.join(POOLING).exists() {
            true => serde_json::from_slice(&read(POOLING)?).map_err(|error| format!("{POOLING}: {error}"))?,
            false => Pooling::default(),
        };
        let tokenizer = tokenizers::from_bytes(&read(TOKENIZER)?)?;
        let encode_options = EncodeOptions::default()
            .without_padding()
            .with_truncation(TruncationParams::new(MAX_TOKEN_COUNT));
        let mut tensors = candle_core::safetensors::load_buffer(&read(WEIGHTS)?, &Device::Cpu)?;
        // RoBERTa is BERT with its positions counted from after the padding token.
        if config.model_type.as_deref().is_some_and(|kind| kind.ends_with("roberta")) {
            let first = config.pad_token_id + 1;
            config.max_position_embeddings = config.max_position_embeddings.saturating_sub(first);
            for (_, positions) in tensors.iter_mut().filter(|(name, _)| name.contains("position_embeddings"))
            {
                *positions =
                    positions.narrow(0, first, config.max_position_embeddings)?.force_contiguous()?;
            }
        }
        let weights = VarBuilder::from_tensors(tensors, DType::F32, &Device::Cpu);
        Ok(Self { tokenizer, encode_options, bert: BertModel::load(weights, &config)?, pooling })
    }

    /// At unit length.
    fn embed(&self, kind: Text, text: &str) -> Result<Vec<f32>> {
        let encodings = self.tokenizer.encode(text, &self.encode_options).wait()?;
        let token_ids = encodings.first().ok_or("the tokenizer returned no encoding")?.ids();
        let get_weight = |id: &u32| {
            // Special tokens, such as `[CLS]` and `</s>`, end in punctuation.
            let is_content_word =
                |token: String| token.ends_with(char::is_alphanumeric) && !is_stop_word(&token);
            let has_full_weight =
                kind == Text::Query || self.tokenizer.id_to_token(*id).is_some_and(is_content_word);
            if has_full_weight { 1.0 } else { FILLER }
        };
        let weights = Tensor::from_iter(token_ids.iter().map(get_weight), &Device::Cpu)?.unsqueeze(0)?;
        let ids = Tensor::new(token_ids, &Device::Cpu)?.unsqueeze(0)?;
        let tokens = self.bert.forward(&ids, &ids.zeros_like()?, None)?.squeeze(0)?;
        let pooled =
            if self.pooling.pooling_mode_cls_token { tokens } else { weights.matmul(&tokens)? }.get(0)?;
        Ok(pooled.broadcast_div(&pooled.sqr()?.sum_all()?.sqrt()?)?.to_vec1()?)
    }
}

/// Answers until its input ends.
pub fn serve(folder: &Path) -> Result<()> {
    let (model, mut out) = (Model::load(folder)?, std::io::stdout().lock());
    for line in std::io::stdin().lines() {
        let vector =
            serde_json::from_str(&line?).map(|(kind, text): (Text, String)| model.embed(kind, &text))??;
        writeln!(out, "{}", serde_json::to_string(&vector)?)?;
    }
    Ok(())
}
