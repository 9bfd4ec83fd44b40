//! `inbox --follow` on a terminal: keys and changes in, the screen and decisions out.

use std::time::{Duration, Instant};

use crossterm::event::{self, Event, EventStream, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use delegator_core::{InboxItem, Query};
use futures::StreamExt;

use super::{
    actions::{self, Act, ENTER},
    queue::{BURST_GAP, Queue},
    screen::Screen,
    waiting,
};
use crate::{
    app::{App, Hub, failed_to},
    commands::signals::Signals,
    hints::{Done, Failure},
    output::text,
};

/// A key that is held down starts to repeat within this time.
const REPEAT_DELAY_MAX: Duration = Duration::from_secs(1);
/// How long after a key that means nothing no other key counts.
const STRAY_PAUSE: Duration = Duration::from_millis(300);
const NOT_YET: &str = "Not yet: there is more of it below. Space shows that.";

struct Live<'a> {
    hub: &'a Hub,
    query: Query,
    queue: Queue,
    signals: Signals,
    /// What the last key came to, or else why the hub is out of reach.
    news: String,
    last_key: Option<(KeyCode, Instant)>,
}

enum Pressed {
    Quit,
    Nothing,
    Act(InboxItem, Act),
}

pub(super) async fn run(app: &App, hub: &Hub, query: Query) -> Done {
    let (queue, signals) = (Queue::new(Instant::now()), Signals::catch()?);
    let mut live = Live { hub, query, queue, signals, news: String::new(), last_key: None };
    live.queue.update(waiting(hub.read(live.query.clone()).await?), Instant::now());
    let mut screen = Screen::take().map_err(failed_to("use the terminal"))?;
    while let Some((item, act)) = live.next_act(&mut screen).await? {
        let done = if act.prompts() {
            drop(screen);
            let done = actions::carry_out(app, hub, &item, act).await;
            screen = Screen::take().map_err(failed_to("use the terminal"))?;
            done
        } else {
            actions::carry_out(app, hub, &item, act).await
        };
        live.news = done
            .unwrap_or_else(|Failure(why)| text::line(&format!("{}. {}", why.message, why.hint)));
        match hub.read(live.query.clone()).await {
            Ok(items) => live.queue.acted(waiting(items), Instant::now()),
            Err(_) => live.queue.disarm(Instant::now()),
        }
    }
    Ok(())
}

impl Live<'_> {
    /// Keeps the screen true until a key acts on the item that it shows; none if the owner leaves.
    async fn next_act(&mut self, screen: &mut Screen) -> Done<Option<(InboxItem, Act)>> {
        let broken = || failed_to("use the terminal");
        // Whatever was typed while the last key was being carried out was not meant for what follows.
        while event::poll(Duration::ZERO).map_err(broken())? {
            if matches!(event::read().map_err(broken())?, Event::Key(key) if is_quit(&key)) {
                return Ok(None);
            }
        }
        let mut changes = self.hub.follow::<Vec<InboxItem>>(self.query.clone());
        let (mut events, mut outage) = (EventStream::new(), None::<String>);
        loop {
            screen.draw(&mut self.queue, outage.as_ref().unwrap_or(&self.news)).map_err(broken())?;
            tokio::select! {
                biased;
                _ = self.signals.next() => return Ok(None),
                event = events.next() => match event.transpose().map_err(broken())? {
                    Some(Event::Key(key)) if key.kind == KeyEventKind::Press => {
                        match self.press(key, screen.page_lines, &mut events).await {
                            Pressed::Quit => return Ok(None),
                            Pressed::Act(item, act) => return Ok(Some((item, act))),
                            Pressed::Nothing => {}
                        }
                    }
                    Some(_) => {}
                    None => return Ok(None),
                },
                Some(change) = changes.next() => match change {
                    Err(error) if error.is_transient() => {
                        outage = Some(text::line(&format!("The hub is out of reach ({error}), so this may be out of date.")));
                    }
                    items => {
                        self.queue.update(waiting(items?), Instant::now());
                        outage = None;
                    }
                },
            }
        }
    }

    async fn press(
        &mut self,
        key: KeyEvent,
        page_lines: usize,
        events: &mut EventStream,
    ) -> Pressed {
        let (queue, now) = (&mut self.queue, Instant::now());
        let may_repeat = self
            .last_key
            .replace((key.code, now))
            .is_some_and(|(code, at)| code == key.code && now - at < REPEAT_DELAY_MAX);
        let pressed = match key.code {
            _ if is_quit(&key) => return Pressed::Quit,
            _ if key.modifiers.intersects(KeyModifiers::CONTROL | KeyModifiers::ALT) => None,
            KeyCode::Enter => Some(ENTER),
            KeyCode::Char(pressed) if pressed != ' ' => Some(pressed),
            moving => {
                if self.news == NOT_YET {
                    self.news.clear();
                }
                match moving {
                    KeyCode::Tab | KeyCode::Right => queue.step(true, now),
                    KeyCode::BackTab | KeyCode::Left => queue.step(false, now),
                    KeyCode::Char(_) | KeyCode::PageDown => queue.top += page_lines,
                    KeyCode::PageUp => queue.top = queue.top.saturating_sub(page_lines),
                    KeyCode::Down => queue.top += 1,
                    KeyCode::Up => queue.top = queue.top.saturating_sub(1),
                    _ => {}
                }
                None
            }
        };
        let Some(pressed) = pressed else { return Pressed::Nothing };
        let Some(item) = queue.meant(now).cloned() else { return Pressed::Nothing };
        let Some(act) = actions::for_key(&item, pressed) else {
            // It may be the start of a sentence that was meant for another window.
            queue.disarm(now + STRAY_PAUSE);
            return Pressed::Nothing;
        };
        if queue.seen < act.needs() {
            self.news = NOT_YET.into();
            return Pressed::Nothing;
        }
        // The first repeat of a held key looks like a new press. The second follows it at once.
        if may_repeat && tokio::time::timeout(BURST_GAP, events.next()).await.is_ok() {
            queue.disarm(Instant::now());
            return Pressed::Nothing;
        }
        Pressed::Act(item, act)
    }
}

fn is_quit(key: &KeyEvent) -> bool {
    match key.code {
        KeyCode::Char('c' | 'd') => key.modifiers.contains(KeyModifiers::CONTROL),
        code => code == KeyCode::Char('q'),
    }
}
