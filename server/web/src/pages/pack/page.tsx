import { PageHeader } from "../../ui/basics";

export function Pack() {
  return <PageHeader title="What agents see" />;
}
