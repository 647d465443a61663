//! Tests the vectors that the real models give.

use chronicle_encoder::{Encoder, MAX_TOKENS};

use crate::support::models::{self, ENGLISH, MULTILINGUAL, Model};

fn load(model: &Model) -> Encoder {
    Encoder::load(&model.file_in(models::installed()), model.id).unwrap()
}

fn cosine(encoder: &Encoder, a: &str, b: &str) -> f32 {
    let [a, b] = [a, b].map(|text| encoder.embed(text).unwrap());
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[test]
fn a_paraphrase_is_closer_than_unrelated_text() {
    let question = "The customer wants their money back";
    let pairs = [
        ("A client is asking for a refund", "The train to the airport leaves at noon"),
        ("客户要求退款", "去机场的火车中午出发"),
        ("Der Kunde verlangt eine Rückerstattung", "Der Zug zum Flughafen fährt mittags ab"),
    ];
    for (model, pairs) in [(MULTILINGUAL, &pairs[..]), (ENGLISH, &pairs[..1])] {
        let encoder = load(&model);
        for (same, other) in pairs {
            let [near, far] = [same, other].map(|text| cosine(&encoder, question, text));
            assert!(near > far + 0.15, "{same}: {near} against {far}");
        }
    }
}

/// The ids are those that Hugging Face's `tokenizers` gives.
#[test]
fn text_is_split_as_the_model_was_trained() {
    let text = "Résumé of ＰＲ #882:\n导出 unbelievably 🦀🦀";
    assert_eq!(
        load(&MULTILINGUAL).tokens(text),
        [
            0, 18436, 11832, 446, 111, 10865, 468, 12772, 304, 12, 6, 30295, 1040, 51, 14473, 5874,
            38526, 6, 3, 2
        ]
    );
    assert_eq!(
        load(&ENGLISH).tokens(text),
        [
            101, 13746, 1997, 100, 1001, 6070, 2475, 1024, 100, 1774, 4895, 8671, 2666, 3567, 6321,
            100, 102
        ]
    );
}

#[test]
fn any_text_gives_a_unit_vector() {
    let long = ["word ", "x", "导", "\u{fdfa}", "\u{301}", " "].map(|it| it.repeat(1 << 20));
    let short = ["", "\0\u{200b}", "▁ ##", "<s></s> <pad> [CLS] [SEP]"];
    for encoder in [MULTILINGUAL, ENGLISH].iter().map(load) {
        let marks = encoder.tokens("");
        for text in long.iter().map(String::as_str).chain(short) {
            let tokens = encoder.tokens(text);
            assert!(tokens.len() <= MAX_TOKENS);
            assert_eq!(tokens.iter().filter(|token| marks.contains(token)).count(), 2);
            let vector = encoder.embed(text).unwrap();
            assert_eq!(vector.len(), encoder.dimensions());
            assert!((vector.iter().map(|it| it * it).sum::<f32>() - 1.0).abs() < 1e-4);
        }
    }
}
