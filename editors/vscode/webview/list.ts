// A list with one selected row, which the mouse and the keyboard can move.

import { actOnRow, element, onKey, send } from "./host";

export class List {
  readonly element: HTMLElement;
  /** The elements by the index of their rows, in order. */
  private items = new Map<number, HTMLElement>();
  selected = 0;

  constructor(role: "tree" | "listbox", ariaLabel: string) {
    this.element = element("div", { className: "list", tabIndex: 0, role, ariaLabel });
    onKey(this.element, (event) => this.move(event.key) || actOnRow(event, this.selected));
  }

  show(items: Map<number, HTMLElement>): void {
    this.items = items;
    const all = document.createDocumentFragment();
    for (const [row, item] of items) {
      item.id = `row-${row}`;
      item.onclick = () => {
        this.select(row);
        send({ kind: "open", row, takeFocus: false });
      };
      all.append(item);
    }
    this.element.replaceChildren(all);
    this.mark(items.has(this.selected) ? this.selected : 0);
  }

  private mark(row: number): void {
    this.items.get(this.selected)?.removeAttribute("aria-selected");
    this.items.get(row)?.setAttribute("aria-selected", "true");
    this.element.setAttribute("aria-activedescendant", `row-${row}`);
    this.selected = row;
  }

  select(row: number): void {
    this.mark(row);
    this.items.get(row)?.scrollIntoView({ block: "nearest" });
  }

  private move(key: string): boolean {
    const rows = [...this.items.keys()];
    const steps: Record<string, number | undefined> = {
      ArrowUp: -1,
      ArrowDown: 1,
      PageUp: -10,
      PageDown: 10,
      Home: -Infinity,
      End: Infinity,
    };
    const step = steps[key];
    if (step === undefined) return false;
    this.select(
      rows[Math.max(0, Math.min(rows.length - 1, rows.indexOf(this.selected) + step))] ?? 0,
    );
    return true;
  }
}
