import { PageHeader } from "../../ui/basics";

export function DocumentPage() {
  return <PageHeader title="Document" />;
}
