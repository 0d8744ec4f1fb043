use serde_json::json;

use super::{Exit, args::SuggestArgs, finish};
use crate::{
    error::words::printable,
    format::STANDARD_STREAM,
    suggest::{self, Answers},
};

pub fn suggest(args: &SuggestArgs) -> Exit {
    let either = |yes: bool, no: bool| (yes || no).then_some(yes);
    let answers = Answers {
        day_first: either(args.day_first, args.month_first),
        decimal_comma: either(args.decimal_comma, args.decimal_point),
    };
    finish::plainly(suggest::suggest(&args.data, answers).and_then(|mut suggestion| {
        suggestion.then("result", "write_json", json!({"path": STANDARD_STREAM}));
        suggestion.remarks.iter().for_each(|remark| finish::say(&printable(remark)));
        finish::write_line(suggestion.document.to_text().trim_end())
    }))
}
