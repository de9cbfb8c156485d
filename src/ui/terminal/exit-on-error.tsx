import { useApp } from 'ink';
import { Component, type ReactElement, type ReactNode } from 'react';

/** Ends the app with the error of any component. Ink would first draw it, on a screen that is about to vanish. */
export function ExitOnError({ children }: { children: ReactNode }): ReactElement {
  const { exit } = useApp();
  return <ErrorBoundary onError={exit}>{children}</ErrorBoundary>;
}

class ErrorBoundary extends Component<{ onError(error: Error): void; children: ReactNode }, { failed: boolean }> {
  override state = { failed: false };

  static getDerivedStateFromError(): { failed: boolean } {
    return { failed: true };
  }

  override componentDidCatch(error: Error): void {
    this.props.onError(error);
  }

  override render(): ReactNode {
    return this.state.failed ? null : this.props.children;
  }
}
