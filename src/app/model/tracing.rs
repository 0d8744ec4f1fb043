use crate::{
    debug::{Inquiry, Lineage, Question},
    session::{Task, Wake},
};

/// A question about lineage, answered beside the run.
pub struct Tracing {
    pub question: Question,
    pub answer: Task<Lineage>,
}

impl Tracing {
    pub fn start(inquiry: &Inquiry, question: Question, wake: &Wake) -> Self {
        let (inquiry, asked) = (inquiry.clone(), question.clone());
        Self { question, answer: Task::spawn(wake, move |cancelled| Inquiry { cancelled, ..inquiry }.ask(&asked)) }
    }
}
