import { maskSecrets } from "../../guard/mask.js";
import type { Adapter, Card, ChatEvent, Line } from "../adapter.js";

/**
 * The last step of all that goes to a platform. Text is also masked where it is cut, since half a secret is no longer
 * recognised. This is for whatever a card's author did not think of.
 */
export function masking(adapter: Adapter): Adapter {
  return {
    ...adapter,
    fits: (card) => adapter.fits(maskedCard(card)),
    post: (place, card, options) => adapter.post(place, maskedCard(card), options),
    update: (message, card) => adapter.update(message, maskedCard(card)),
    // A page is masked before it is escaped, after which a mask could fall on its markup.
    upload: (place, file, options) =>
      adapter.upload(place, file.name.endsWith(".html") ? file : { ...file, text: maskSecrets(file.text) }, options),
    start: (listener) => adapter.start({ ...listener, onEvent: (event) => listener.onEvent(withMaskedAnswers(event)) }),
  };
}

function withMaskedAnswers(event: ChatEvent): ChatEvent {
  return {
    ...event,
    acknowledge: (note) => event.acknowledge(note && maskSecrets(note)),
    answer: (line) => event.answer(maskedLine(line)),
  };
}

function maskedCard(card: Card): Card {
  return {
    ...card,
    subject: card.subject && maskSecrets(card.subject),
    lines: card.lines.map(maskedLine),
    code: card.code.map(maskSecrets),
    footer: card.footer.map(maskedLine),
  };
}

function maskedLine(line: Line): Line {
  return line.map((span) =>
    typeof span === "object" && "literal" in span ? { literal: maskSecrets(span.literal) } : span,
  );
}
