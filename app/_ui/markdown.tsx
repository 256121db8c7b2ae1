import { memo, type ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { cn } from "./cn";

function OutsideLink({ href, children }: { href?: string; children?: ReactNode }): ReactNode {
  return (
    <a href={href} target="_blank" rel="noreferrer" className="link">
      {children}
    </a>
  );
}

const COMPONENTS: Components = {
  a: OutsideLink,
  // Loading an image would let a model send what it has read to any address.
  img: ({ src, alt }) => (
    <OutsideLink href={typeof src === "string" ? src : undefined}>
      {alt ? `Image: ${alt}` : "Image"}
    </OutsideLink>
  ),
  input: ({ checked }) => (checked ? "☑" : "☐"),
};

/** Text from a person or a model. HTML in it stays text, and images become links. */
export const Markdown = memo(function Markdown(props: { text: string; className?: string }): ReactNode {
  return (
    <div className={cn("markdown", props.className)}>
      <ReactMarkdown remarkPlugins={[remarkGfm]} components={COMPONENTS}>
        {props.text}
      </ReactMarkdown>
    </div>
  );
});
