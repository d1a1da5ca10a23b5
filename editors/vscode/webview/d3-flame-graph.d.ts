// The package ships no types. These are the parts that we use.
declare module "d3-flame-graph" {
  import type { Selection } from "d3-selection";

  export interface Chart<Data> {
    (selection: Selection<HTMLElement, Data, null, undefined>): void;
    width(pixels: number): this;
    cellHeight(pixels: number): this;
    minFrameSize(pixels: number): this;
    transitionDuration(milliseconds: number): this;
    inverted(isInverted: boolean): this;
    label(text: (node: { data: Data }) => string): this;
    setColorMapper(colour: (node: { data: Data & { highlight?: boolean } }) => string): this;
    setSearchMatch(matches: (node: { data: Data }, term: string) => boolean): this;
    onClick(handler: (node: { data: Data }) => void): this;
    onHover(handler: (node: { data: Data }) => void): this;
    search(term: string): void;
  }

  export default function flamegraph<Data>(): Chart<Data>;
}

declare module "*.css";
