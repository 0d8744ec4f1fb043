use std::{
    io::{self, BufRead, IsTerminal, Write},
    path::Path,
    thread,
};

use crossbeam_channel::{Receiver, bounded, select};

use super::{
    Exit,
    args::DebugArgs,
    finish::{say, write_line},
    run::{Client, TICK, drive},
};
use crate::{
    debug::{Command, Reply},
    engine::Options,
    error::{Code, Error, Result},
    flow::Plan,
    format::STANDARD_STREAM,
    node::Registry,
    session::Event,
};

pub fn debug(args: &DebugArgs, registry: &Registry) -> Exit {
    let options = Options { divert_standard_output: true, ..args.run.options().for_debugging() };
    let start = |plan, options| {
        leaves_standard_output_free(&plan)
            .and_then(|()| crate::session::Session::start(plan, options, std::sync::Arc::new(|| {})))
    };
    drive(&args.run, registry, options, start, |client, document| {
        for saved in &document.breakpoints {
            if let Reply::Refused(why) = client.ask(Command::AddBreakpoint(saved.clone())) {
                say(&format!(
                    "The saved breakpoint on `{}` was left out: {}",
                    saved.node.escape_debug(),
                    why.escape_debug()
                ));
            }
        }
        Console { client, json: args.json, is_typed: io::stdin().is_terminal() }.serve()
    })
}

fn leaves_standard_output_free(plan: &Plan) -> Result<()> {
    if plan.traps.iter().any(|trap| trap.path == Path::new(STANDARD_STREAM)) {
        return Err(Error::frontend(
            Code::Usage,
            "a trap writes to standard output, which `debug` needs for its answers",
        ));
    }
    Ok(())
}

struct Console<'a> {
    client: &'a mut Client,
    json: bool,
    /// A person is typing, and so must be able to say `pause` while the run moves.
    is_typed: bool,
}

impl Console<'_> {
    fn serve(&mut self) -> Result<()> {
        let (lines, events) = (read_lines(), self.client.session.events.clone());
        if self.is_typed {
            say("Paused before the first record. `help` lists the commands.");
        }
        self.prompt();
        while !self.client.is_interrupted() {
            select! {
                recv(lines) -> line => match line {
                    Ok(line) if self.obey(line.trim())? => {}
                    _ => break,
                },
                recv(events) -> event => match event {
                    Ok(Event::Reply(reply)) => self.show(&reply)?,
                    Ok(Event::Snapshot(_)) => {}
                    Err(_) => break,
                },
                default(TICK) => {}
            }
        }
        Ok(())
    }

    /// False once the session is over.
    fn obey(&mut self, line: &str) -> Result<bool> {
        match Command::parse(line) {
            _ if line.is_empty() => self.prompt(),
            _ if line == "help" => self.help()?,
            Ok(Command::Stop) if self.is_typed => return Ok(false),
            Ok(command) if self.is_typed => drop(self.client.session.send(command)),
            Ok(command) => {
                let reply = self.client.ask(command);
                self.show(&reply)?;
            }
            Err(why) => self.show(&Reply::Refused(why))?,
        }
        Ok(true)
    }

    fn help(&self) -> Result<()> {
        let text = if self.json { serde_json::json!({"commands": Command::HELP}).to_string() } else { Command::help() };
        write_line(&text).map(|()| self.prompt())
    }

    fn show(&self, reply: &Reply) -> Result<()> {
        write_line(&if self.json { reply.to_json().to_string() } else { reply.to_string() }).map(|()| self.prompt())
    }

    fn prompt(&self) {
        if self.is_typed {
            let _ = write!(io::stderr(), "(trapline) ");
        }
    }
}

/// Standard input on a thread of its own, so that waiting for a line does not hide a signal or an answer.
fn read_lines() -> Receiver<String> {
    let (sender, lines) = bounded(0);
    thread::spawn(move || {
        let mut typed = io::stdin().lock().split(b'\n').map_while(Result::ok);
        typed.try_for_each(|line| sender.send(String::from_utf8_lossy(&line).into_owned()))
    });
    lines
}
