//! Several conversations with the model, held side by side.

use super::cut;
use crate::llm::{self, Failure, Message, Request, Role};

const MAX_FOLLOW_UPS: usize = 3;
const MAX_ERROR_BYTES: usize = 400;

/// What a plugin makes of one reply.
#[derive(Debug, PartialEq, Eq)]
pub enum Turn<T> {
    /// The conversation is over.
    Done(T),
    /// The model asked for something, and this is the answer.
    FollowUp(String),
    /// The reply is of no use, for this reason. The model gets one more chance.
    Unusable(String),
}

/// The request that opens a conversation.
pub fn question(system: String, prompt: String, schema: &serde_json::Value) -> Request {
    let messages = vec![Message { role: Role::User, text: prompt }];
    Request { system, messages, schema: Some(schema.to_string()), volatile: Vec::new() }
}

/// Takes each conversation to its end, with one batch of requests for each turn.
///
/// `read` gets a request's index and a reply to it. An error is a reason that is fit to show to the user.
pub fn converse<T>(requests: Vec<Request>, read: impl FnMut(usize, &str) -> Turn<T>) -> Vec<Result<T, String>> {
    converse_with(llm::complete, requests, read)
}

fn converse_with<T>(
    mut complete: impl FnMut(&[Request]) -> Vec<Result<String, Failure>>,
    requests: Vec<Request>,
    mut read: impl FnMut(usize, &str) -> Turn<T>,
) -> Vec<Result<T, String>> {
    let mut dialogues: Vec<_> = requests.into_iter().map(Dialogue::new).collect();
    loop {
        let open: Vec<_> = dialogues.iter_mut().enumerate().filter(|(_, dialogue)| dialogue.end.is_none()).collect();
        if open.is_empty() {
            return dialogues.into_iter().filter_map(|dialogue| dialogue.end).collect();
        }
        let batch: Vec<_> = open.iter().map(|(_, dialogue)| dialogue.request.clone()).collect();
        for ((index, dialogue), answer) in open.into_iter().zip(complete(&batch)) {
            dialogue.end = match answer {
                Ok(reply) => dialogue.take_turn(read(index, &reply), reply),
                Err(Failure::OverBudget) => Some(Err("the token budget is spent; raise llm.max_tokens".into())),
                Err(Failure::Unusable(why)) => Some(Err(why)),
            };
        }
    }
}

struct Dialogue<T> {
    request: Request,
    follow_ups: usize,
    corrected: bool,
    end: Option<Result<T, String>>,
}

impl<T> Dialogue<T> {
    fn new(request: Request) -> Self {
        Self { request, follow_ups: 0, corrected: false, end: None }
    }

    fn take_turn(&mut self, turn: Turn<T>, reply: String) -> Option<Result<T, String>> {
        let text = match turn {
            Turn::Done(result) => return Some(Ok(result)),
            Turn::FollowUp(_) if self.follow_ups == MAX_FOLLOW_UPS => {
                return Some(Err(format!("the model still asked for more after {MAX_FOLLOW_UPS} answers")));
            }
            Turn::FollowUp(text) => {
                self.follow_ups += 1;
                text
            }
            Turn::Unusable(why) if self.corrected => {
                return Some(Err(format!("the model's reply was unusable: {}", cut(&why, MAX_ERROR_BYTES))));
            }
            Turn::Unusable(why) => {
                self.corrected = true;
                format!(
                    "Your reply was unusable: {}\nAnswer again, in full, with one JSON object.",
                    cut(&why, MAX_ERROR_BYTES)
                )
            }
        };
        self.request
            .messages
            .extend([Message { role: Role::Assistant, text: reply }, Message { role: Role::User, text }]);
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_conversation_ends_and_only_open_ones_are_sent_again() {
        let ask = |text: &str| question(String::new(), text.into(), &serde_json::json!({}));
        let mut batches = Vec::new();
        let echo = |batch: &[Request]| {
            batches.push(batch.len());
            let first = batch.iter().map(|request| request.messages[0].text.clone());
            first.map(|text| if text == "costly" { Err(Failure::OverBudget) } else { Ok(text) }).collect()
        };
        let ends =
            converse_with(echo, ["curious", "garbage", "good", "costly"].map(ask).into(), |index, reply| match reply {
                "good" => Turn::Done(index),
                "curious" => Turn::FollowUp("more".into()),
                _ => Turn::Unusable("no JSON".into()),
            });
        let expected = [
            Err("the model still asked for more after 3 answers".into()),
            Err("the model's reply was unusable: no JSON".into()),
            Ok(2),
            Err("the token budget is spent; raise llm.max_tokens".into()),
        ];
        assert_eq!((ends, batches), (expected.into(), vec![4, 2, 1, 1]));
    }
}
