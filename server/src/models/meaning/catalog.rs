//! Lists the models that `meaning_model` can choose, and pins their files. `./dev test` fetches the
//! same revisions.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use chronicle_capture::home::settings::MeaningModel;
use chronicle_encoder::{Architecture, Pooling};
use ring::digest::{Context, SHA256};

#[derive(Debug)]
pub struct Entry {
    /// This is the model's name and the start of its revision. Vectors are comparable only if they
    /// come from the same id.
    pub id: &'static str,
    pub dimensions: usize,
    pub(super) choice: MeaningModel,
    pub(super) repository: &'static str,
    pub(super) revision: &'static str,
    pub(super) weights: Pin,
    pub(super) tokenizer: Pin,
    pub(super) architecture: Architecture,
    /// This pins what the two files are converted to, so that a copy from another machine is
    /// checked as strictly as a download.
    pub(super) prepared: Pin,
}

#[derive(Debug)]
pub(super) struct Pin {
    pub bytes: u64,
    sha256: &'static str,
}

pub(super) static ENTRIES: [Entry; 2] = [
    Entry {
        id: "granite-embedding-107m-multilingual-d6cffd33",
        dimensions: 384,
        choice: MeaningModel::Multilingual,
        repository: "ibm-granite/granite-embedding-107m-multilingual",
        revision: "d6cffd338414d6a1c1f5decfad5fec62eebc90d5",
        weights: Pin {
            bytes: 214_000_232,
            sha256: "ae6f20cc5dc433041118c900b652d87532e1335dade78c37765f0b94d1161283",
        },
        tokenizer: Pin {
            bytes: 9_081_382,
            sha256: "7fc9e475f2ac473f070052d92b0c46ec2b91d9cd672935feb6fd837a65d33f78",
        },
        architecture: Architecture {
            layers: 6,
            heads: 12,
            first_position: 2,
            pooling: Pooling::FirstToken,
        },
        prepared: Pin {
            bytes: 113_084_393,
            sha256: "91cf36b91b521c7686f121fe9083d7c0e5d5020ecdb10a3df506cd4616c5fa58",
        },
    },
    Entry {
        id: "all-MiniLM-L6-v2-1110a243",
        dimensions: 384,
        choice: MeaningModel::English,
        repository: "sentence-transformers/all-MiniLM-L6-v2",
        revision: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
        weights: Pin {
            bytes: 90_868_376,
            sha256: "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
        },
        tokenizer: Pin {
            bytes: 466_247,
            sha256: "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
        },
        architecture: Architecture {
            layers: 6,
            heads: 12,
            first_position: 0,
            pooling: Pooling::Mean,
        },
        prepared: Pin {
            bytes: 23_415_335,
            sha256: "ddfad3d07f6af64c7b9f8534c080daa3b7abdc13d7bde87f87c0371c4da0785f",
        },
    },
];

impl Entry {
    pub(super) fn of(choice: MeaningModel) -> Option<&'static Entry> {
        ENTRIES.iter().find(|entry| entry.choice == choice)
    }

    /// Returns the name on the hub and the pin of the tokenizer, and then of the weights.
    pub(super) fn hub_files(&self) -> [(&'static str, &Pin); 2] {
        [("tokenizer.json", &self.tokenizer), ("model.safetensors", &self.weights)]
    }

    pub(super) fn download_bytes(&self) -> u64 {
        self.tokenizer.bytes + self.weights.bytes
    }

    pub(super) fn file_name(&self) -> String {
        format!("{}.model", self.id)
    }
}

impl Pin {
    pub fn matches(&self, path: &Path) -> io::Result<bool> {
        if path.metadata()?.len() != self.bytes {
            return Ok(false);
        }
        let (mut file, mut digest) = (File::open(path)?, Context::new(&SHA256));
        let mut buffer = vec![0; 1 << 16];
        while let length @ 1.. = file.read(&mut buffer)? {
            digest.update(&buffer[..length]);
        }
        let hex: String = digest.finish().as_ref().iter().map(|it| format!("{it:02x}")).collect();
        Ok(hex == self.sha256)
    }
}
