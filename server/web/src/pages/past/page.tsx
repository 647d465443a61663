import { PageHeader } from "../../ui/basics";

export function Past() {
  return <PageHeader title="Import your past" />;
}
