import type { Element, Nodes, Parents } from "hast";
import { Image, Square, SquareCheck } from "lucide-react";
import { memo } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import gfm from "remark-gfm";
import { CodeBlock } from "@/components/CodeBlock";
import { EscapedText } from "@/components/Text";
import { splitInvisibleCharacters } from "@/lib/invisible";
import { Link } from "./Link";

function getNodeText(node: Nodes | undefined): string {
  if (!node) return "";
  if ("children" in node) return node.children.map(getNodeText).join("");
  return "value" in node ? node.value : "";
}

/**
 * Wraps each text node that has invisible characters in a `mark`, an element that Markdown never produces.
 */
function markInvisible(parent: Parents) {
  parent.children.forEach((child, index) => {
    if (child.type === "element") markInvisible(child);
    else if ("value" in child && splitInvisibleCharacters(child.value).some(({ hidden }) => hidden)) {
      const mark: Element = {
        type: "element",
        tagName: "mark",
        properties: {},
        children: [{ type: "text", value: child.value }],
      };
      parent.children[index] = mark;
    }
  });
}

/** Every heading is an `h3`, so that it nests under the conversation's `h2`. */
const createHeading =
  (className?: string): Components["h1"] =>
  ({ children }) => (
    <h3 dir="auto" className={className}>
      {children}
    </h3>
  );

const COMPONENTS: Components = {
  h1: createHeading("text-lg"),
  h2: createHeading("text-lg"),
  h3: createHeading(),
  h4: createHeading(),
  h5: createHeading(),
  h6: createHeading(),
  p: ({ children }) => <p dir="auto">{children}</p>,
  mark: ({ node }) => <EscapedText>{getNodeText(node)}</EscapedText>,
  pre: ({ node }) => <CodeBlock label="Code">{getNodeText(node).replace(/\n$/, "")}</CodeBlock>,
  a: ({ href, children }) => <Link url={href}>{children}</Link>,
  // Images are not fetched: the request would leak whatever the model put in the URL.
  img: ({ src, alt }) => (
    <Link url={src}>
      <Image className="me-1 inline align-[-2px]" />
      <EscapedText>{alt || "Image"}</EscapedText>
    </Link>
  ),
  input: ({ checked }) => {
    const CheckboxIcon = checked ? SquareCheck : Square;
    return (
      <CheckboxIcon
        role="img"
        aria-label={checked ? "Done" : "To do"}
        className="inline align-[-2px] text-muted"
      />
    );
  },
  table: ({ children }) => (
    <div role="group" aria-label="Table" tabIndex={0} className="overflow-x-auto overflow-y-hidden">
      <table>{children}</table>
    </div>
  ),
};
const REMARK_PLUGINS = [gfm];
const REHYPE_PLUGINS = [() => markInvisible];

// Warm up the parser. Its first run is many times slower, and would otherwise delay a click.
ReactMarkdown({
  children: "A **first** `run`.\n\n- One\n- Two",
  remarkPlugins: REMARK_PLUGINS,
  rehypePlugins: REHYPE_PLUGINS,
});

/** react-markdown renders raw HTML in `text` as plain text. */
export const MarkdownRenderer = memo(({ text }: { text: string }) => (
  <div className="markdown">
    <ReactMarkdown remarkPlugins={REMARK_PLUGINS} rehypePlugins={REHYPE_PLUGINS} components={COMPONENTS}>
      {text}
    </ReactMarkdown>
  </div>
));
