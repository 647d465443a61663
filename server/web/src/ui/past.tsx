import { link } from "../lib/router";
import { Card, LinkButton } from "./basics";

export const ABOUT_PAST =
  "Your browser and your shell already remember months. See what they would add, and import only what you pick.";

export function PastButton({ tone }: { tone?: "primary" }) {
  return (
    <LinkButton tone={tone} href={link("/past")}>
      Import your past
    </LinkButton>
  );
}

export function PastCard() {
  return <Card title="Browser and shell history" about={ABOUT_PAST} actions={<PastButton />} />;
}
