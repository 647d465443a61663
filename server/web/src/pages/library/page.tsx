import { PageHeader } from "../../ui/basics";

export function Library() {
  return <PageHeader title="Library" />;
}
