//! A question about lineage, answered beside the run.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use crate::{
    debug::{Inquiry, Lineage, Question},
    error::Result,
    session::{Job, Wake},
};

/// Dropping it cancels the work.
pub struct Tracing {
    pub question: Question,
    pub answer: Option<Result<Lineage>>,
    job: Option<Job<Lineage>>,
    cancelled: Arc<AtomicBool>,
}

impl Tracing {
    pub fn start(inquiry: &Inquiry, question: Question, wake: &Wake) -> Self {
        let (inquiry, asked) = (Inquiry { cancelled: Arc::default(), ..inquiry.clone() }, question.clone());
        let cancelled = inquiry.cancelled.clone();
        Self { question, answer: None, job: Some(Job::spawn(wake, move || inquiry.ask(&asked))), cancelled }
    }

    pub fn poll(&mut self) {
        self.answer = Job::take(&mut self.job).or(self.answer.take());
    }
}

impl Drop for Tracing {
    fn drop(&mut self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }
}
